/* Native functions for feldera-run. Copy this header, which is C99 and C++, into a shared library:
 *
 *     FRUN_FUNCTION(twice, "(integer) -> integer") {
 *       if (args[0].kind == FRUN_NULL) return frun_null();
 *       if (args[0].as.integer < 0) return frun_fail(call, "negative argument");
 *       return frun_integer(2 * args[0].as.integer);
 *     }
 *
 * A function is called for one row at a time, from many threads at once. It must give the same
 * result whenever it has the same arguments, and must not throw or longjmp.
 */
#ifndef FELDERA_RUN_H
#define FELDERA_RUN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Changes whenever a library must be built again. */
#define FRUN_ABI_VERSION 1

/* Which member of `as` a value uses. In a signature, each has the name in quotes. */
enum {
  FRUN_NULL,
  FRUN_BOOLEAN, /* "boolean" */
  /* "integer": integers but BIGINT UNSIGNED; the digits of a DECIMAL of up to 18; days for a DATE
   * and microseconds for a TIMESTAMP, since 1970; nanoseconds for a TIME; microseconds or months
   * for an interval. */
  FRUN_INTEGER,
  FRUN_WIDE,  /* "wide": BIGINT UNSIGNED, the digits of a longer DECIMAL, the bits of a UUID. */
  FRUN_REAL,  /* "real": REAL and DOUBLE. */
  FRUN_BYTES, /* "bytes": binary types, and text as UTF-8. No zero byte follows them. */
  /* "array(element)", "row(field, ...)", and "map(key, value)", in which each key is followed by
   * its value. Any item may be NULL. */
  FRUN_LIST
};

/* All zero bytes are NULL. */
typedef struct frun_value {
  uint32_t kind;
  union {
    bool boolean;
    int64_t integer;
    struct {
      uint64_t low, high; /* Two's complement. */
    } wide;
    double real;
    struct {
      const char* data;
      size_t size;
    } bytes;
    struct {
      const struct frun_value* items;
      size_t count;
    } list;
  } as;
} frun_value;

/* One call for one row. Use it through frun_allocate and frun_fail. */
typedef struct frun_call {
  void* (*allocate)(struct frun_call* call, size_t size);
  const char* error;
} frun_call;

/* What a library exports for each function, as frun_function_NAME. */
typedef struct frun_function {
  uint32_t abi_version; /* First in every version. */
  const char* signature;
  frun_value (*run)(frun_call* call, const frun_value* args);
} frun_function;

#ifdef __cplusplus
#define FRUN_EXTERN extern "C"
#else
#define FRUN_EXTERN extern
#endif

/* Starts the definition of a function, whose body has `call` and `args`. The signature, such as
 * "(bytes, integer) -> row(real, bytes)", is checked against CREATE FUNCTION. */
#define FRUN_FUNCTION(name, signature)                                                         \
  static frun_value frun_run_##name(frun_call* call, const frun_value* args);                  \
  FRUN_EXTERN __attribute__((visibility("default"))) const frun_function frun_function_##name; \
  const frun_function frun_function_##name = {FRUN_ABI_VERSION, signature, frun_run_##name};   \
  static frun_value frun_run_##name(__attribute__((unused)) frun_call* call,                   \
                                    __attribute__((unused)) const frun_value* args)

/* Zeroed memory, aligned for any type, or NULL if there is none. It is freed once the result has
 * been copied. A result, and an error, may point into it, into `args` or into static memory. */
static inline void* frun_allocate(frun_call* call, size_t size) {
  return call->allocate(call, size);
}

static inline frun_value frun_null(void) {
  frun_value value = {FRUN_NULL, {false}};
  return value;
}

/* Makes the row an error in SQL. `message` should be one of a few fixed texts; the row's values
 * are reported with it. */
static inline frun_value frun_fail(frun_call* call, const char* message) {
  call->error = message;
  return frun_null();
}

static inline frun_value frun_boolean(bool boolean) {
  frun_value value = {FRUN_BOOLEAN, {boolean}};
  return value;
}

static inline frun_value frun_integer(int64_t integer) {
  frun_value value = {FRUN_INTEGER, {false}};
  value.as.integer = integer;
  return value;
}

static inline frun_value frun_wide(uint64_t high, uint64_t low) {
  frun_value value = {FRUN_WIDE, {false}};
  value.as.wide.high = high;
  value.as.wide.low = low;
  return value;
}

static inline frun_value frun_real(double real) {
  frun_value value = {FRUN_REAL, {false}};
  value.as.real = real;
  return value;
}

static inline frun_value frun_bytes(const void* data, size_t size) {
  frun_value value = {FRUN_BYTES, {false}};
  value.as.bytes.data = (const char*)data;
  value.as.bytes.size = size;
  return value;
}

static inline frun_value frun_list(const frun_value* items, size_t count) {
  frun_value value = {FRUN_LIST, {false}};
  value.as.list.items = items;
  value.as.list.count = count;
  return value;
}

#endif
