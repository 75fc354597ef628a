// Reads whole posting lists out of FTS5, through an auxiliary function, and whole rows out of tables.
#include "bridge.h"

#include <stdlib.h>
#include <string.h>

static const char postings_type[] = "muster_postings";

// Makes room for so many more bytes, and returns where they go.
static inline void *reserve(muster_buffer *buffer, size_t more) {
  if (buffer->size + more > buffer->room) {
    size_t room = 2 * buffer->room + more + 1024;
    char *bytes = realloc(buffer->bytes, room);
    if (!bytes) return NULL;
    buffer->bytes = bytes;
    buffer->room = room;
  }
  return buffer->bytes + buffer->size;
}

static int append(muster_buffer *buffer, const void *from, size_t size) {
  void *to = reserve(buffer, size);
  if (!to) return SQLITE_NOMEM;
  memcpy(to, from, size);
  buffer->size += size;
  return SQLITE_OK;
}

// Records one row. positions.go gives the encoding of its positions.
static int add_row(const fts5_extension *fts, fts5_context *row, void *data) {
  muster_postings *to = data;
  muster_posting posting = {.row = (uint32_t)fts->rowid(row)};
  fts5_phrase_iter iter;
  int column, offset, last_column = -1;
  uint32_t next = 0;
  int code = fts->phrase_first(row, 0, &iter, &column, &offset);
  if (code != SQLITE_OK) return code;
  for (; column >= 0 && column < MUSTER_COLUMNS; fts->phrase_next(row, &iter, &column, &offset)) {
    unsigned char *start = reserve(&to->positions, 7), *out = start;
    if (!start) return SQLITE_NOMEM;
    if (column != last_column) {
      *out++ = 0;
      *out++ = last_column = column;
      next = 0;
    }
    uint32_t step = (uint32_t)offset + 1 - next;
    next = (uint32_t)offset + 1;
    for (; step >= 0x80; step >>= 7) *out++ = step | 0x80;
    *out++ = step;
    to->positions.size += out - start;
    posting.counts[column] += posting.counts[column] < UINT16_MAX;
  }
  posting.end = to->positions.size;
  return append(&to->postings, &posting, sizeof posting);
}

// postings(table, pointer) runs on the first matching row, and reads every phrase's list from there.
static void postings(const fts5_extension *fts, fts5_context *cursor, sqlite3_context *result, int count, sqlite3_value **args) {
  muster_postings *to = count == 1 ? sqlite3_value_pointer(args[0], postings_type) : NULL;
  int code = to ? SQLITE_OK : SQLITE_NOTFOUND;
  for (int i = 0; code == SQLITE_OK && i < fts->phrase_count(cursor); i++) {
    code = fts->query_phrase(cursor, i, to, add_row);
    uint32_t end = to->postings.size / sizeof(muster_posting);
    if (code == SQLITE_OK) code = append(&to->ends, &end, sizeof end);
  }
  if (code != SQLITE_OK) sqlite3_result_error_code(result, code);
}

int muster_register_postings(sqlite3 *db) {
  fts5_api *api = NULL;
  sqlite3_stmt *stmt;
  int code = sqlite3_prepare_v2(db, "SELECT fts5(?1)", -1, &stmt, NULL);
  if (code != SQLITE_OK) return code;
  sqlite3_bind_pointer(stmt, 1, &api, "fts5_api_ptr", NULL);
  sqlite3_step(stmt);
  code = sqlite3_finalize(stmt);
  if (code != SQLITE_OK) return code;
  return api ? api->create_function(api, "postings", NULL, postings, NULL) : SQLITE_NOTFOUND;
}

int muster_match(sqlite3_stmt *stmt, const char *match, int size, muster_postings *to) {
  sqlite3_bind_text(stmt, 1, match, size, NULL);
  sqlite3_bind_pointer(stmt, 2, to, postings_type, NULL);
  sqlite3_step(stmt);
  int code = sqlite3_reset(stmt);
  sqlite3_clear_bindings(stmt); // both point into Go's memory
  return code;
}

void muster_free_postings(muster_postings *postings) {
  free(postings->postings.bytes);
  free(postings->positions.bytes);
  free(postings->ends.bytes);
}

// The cells stay valid until the statement is next used.
muster_row muster_lookup(sqlite3_stmt *stmt, i64 key) {
  muster_row row = {0};
  sqlite3_reset(stmt);
  sqlite3_bind_int64(stmt, 1, key);
  row.code = sqlite3_step(stmt);
  for (int i = 0; row.code == SQLITE_ROW && i < MUSTER_COLUMNS && i < sqlite3_column_count(stmt); i++) {
    row.cells[i].bytes = sqlite3_column_blob(stmt, i);
    row.cells[i].size = sqlite3_column_bytes(stmt, i);
  }
  return row;
}
