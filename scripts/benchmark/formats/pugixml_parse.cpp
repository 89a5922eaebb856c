// Usage: pugixml_parse FILE
// Prints the seconds that pugixml takes to parse the file in place, once it is in memory.

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <pugixml.hpp>
#include <string>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::string text(std::filesystem::file_size(argv[1]), '\0');
  std::ifstream(argv[1]).read(text.data(), static_cast<std::streamsize>(text.size()));
  pugi::xml_document document;
  const auto start = std::chrono::steady_clock::now();
  if (!document.load_buffer_inplace(text.data(), text.size())) return 1;
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::printf("%f\n", seconds.count());
}
