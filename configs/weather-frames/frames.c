/* Decodes the frames of a weather station. Numbers are big-endian.
 *
 *     frame:    | "WX" | name's length (1) | name | readings | sum of the bytes before (1) |
 *     reading:  | seconds since 1970 (4) | hundredths of a degree (2, signed) | humidity (1) |
 *
 * A humidity of 255 means that the sensor gave none.
 */
#include <string.h>

#include "feldera_run.h"

enum { HEADER_SIZE = 3, READING_SIZE = 7, READING_FIELDS = 3, NO_HUMIDITY = 255 };

static uint32_t read_number(const uint8_t* bytes, size_t size) {
  uint32_t number = 0;
  for (size_t i = 0; i < size; ++i) number = number << 8 | bytes[i];
  return number;
}

static bool has_valid_checksum(const uint8_t* frame, size_t size) {
  uint8_t sum = 0;
  for (size_t i = 0; i + 1 < size; ++i) sum += frame[i];
  return sum == frame[size - 1];
}

static frun_value decode_reading(const uint8_t* reading, frun_value* fields) {
  /* A TIMESTAMP counts microseconds, and a DECIMAL(5, 2) hundredths. */
  fields[0] = frun_integer(read_number(reading, 4) * INT64_C(1000000));
  fields[1] = frun_integer((int16_t)read_number(reading + 4, 2));
  fields[2] = reading[6] == NO_HUMIDITY ? frun_null() : frun_integer(reading[6]);
  return frun_list(fields, READING_FIELDS);
}

/* The parameter is NOT NULL in SQL, so it always has bytes. */
FRUN_FUNCTION(decode_frame, "(bytes) -> row(bytes, array(row(integer, integer, integer)))") {
  const uint8_t* frame = (const uint8_t*)args[0].as.bytes.data;
  const size_t size = args[0].as.bytes.size;
  if (size <= HEADER_SIZE || memcmp(frame, "WX", 2) != 0) return frun_fail(call, "not a frame");
  if (!has_valid_checksum(frame, size)) return frun_fail(call, "wrong checksum");
  const size_t start = HEADER_SIZE + frame[2];
  if (start >= size || (size - 1 - start) % READING_SIZE != 0) {
    return frun_fail(call, "truncated frame");
  }

  const size_t count = (size - 1 - start) / READING_SIZE;
  frun_value* result = frun_allocate(call, 2 * sizeof(frun_value));
  frun_value* readings = frun_allocate(call, count * sizeof(frun_value));
  frun_value* fields = frun_allocate(call, count * READING_FIELDS * sizeof(frun_value));
  if (!result || !readings || !fields) return frun_fail(call, "out of memory");
  for (size_t i = 0; i < count; ++i) {
    readings[i] = decode_reading(frame + start + i * READING_SIZE, fields + i * READING_FIELDS);
  }
  result[0] = frun_bytes(frame + HEADER_SIZE, frame[2]);
  result[1] = frun_list(readings, count);
  return frun_list(result, 2);
}
