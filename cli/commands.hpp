#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "core/spec/planning.hpp"

namespace frun {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadUsage = 2;
inline constexpr int kExitRejects = 3;
/// Plus the signal's number.
inline constexpr int kExitSignal = 128;

struct InferArguments {
  std::string source;
  size_t rows = 10'000;
  /// Each is empty where it is to be found out.
  std::string format;
  std::string table;
  std::optional<bool> day_first;
  /// With these, the source is a topic.
  std::string brokers;
  std::map<std::string, std::string> options;
  std::map<std::string, std::string> transport_options;
};

struct QueryArguments {
  /// "-" stands for standard input.
  std::string sql;
  std::string url = "http://127.0.0.1:8080";
  std::string format = "text";
  std::filesystem::path token_file;
};

enum class PlanFormat : uint8_t { Text, Dot, Mermaid };
enum class ExportKind : uint8_t { Schema, Kubernetes, Transformer };
enum class Shell : uint8_t { Bash, Zsh, Fish };

struct Arguments {
  /// Only `check` and `test` take more than one.
  std::vector<std::filesystem::path> specs;
  Flags flags;
  std::filesystem::path junit;
  bool restarts = false;
  PlanFormat plan_format = PlanFormat::Text;
  bool analyze = false;
  bool fail_on_signal = false;
  ExportKind export_kind = ExportKind::Schema;
  /// In place of those of the spec's `deploy`.
  std::optional<std::string> image;
  std::optional<size_t> replicas;
  InferArguments infer;
  QueryArguments query;
  Shell shell = Shell::Bash;
};

// Each returns the exit code, and throws a DiagnosticError or a RunError for main to print.
int run_command(const Arguments& arguments);
int check_command(const Arguments& arguments);
int explain_command(const Arguments& arguments);
int test_command(const Arguments& arguments);
int infer_command(const Arguments& arguments);
int query_command(const Arguments& arguments);
int export_command(const Arguments& arguments);
int completion_command(const Arguments& arguments);
int manual_command(const Arguments& arguments);

}  // namespace frun
