// What the Go side calls. Each function does a whole job, since a crossing into C costs more than most.
#ifndef MUSTER_SQLITE_BRIDGE_H
#define MUSTER_SQLITE_BRIDGE_H

#include <stddef.h>

#include "api.h"

enum { MUSTER_COLUMNS = 5 };

// One row that holds a phrase. Its positions end at `end` in muster_postings.positions.
typedef struct {
  uint32_t row, end;
  uint16_t counts[MUSTER_COLUMNS];
} muster_posting;

typedef struct {
  char *bytes;
  size_t size, room;
} muster_buffer;

// The postings of each phrase, one phrase after another. `ends` has a uint32_t per phrase: how many
// postings there are up to its last.
typedef struct {
  muster_buffer postings, positions, ends;
} muster_postings;

typedef struct {
  const void *bytes;
  int size;
} muster_cell;

typedef struct {
  int code;
  muster_cell cells[MUSTER_COLUMNS];
} muster_row;

int muster_register_vfs(void);
int muster_open(uintptr_t source, sqlite3 **db);
int muster_register_postings(sqlite3 *db);
int muster_match(sqlite3_stmt *stmt, const char *match, int size, muster_postings *to);
void muster_free_postings(muster_postings *postings);
muster_row muster_lookup(sqlite3_stmt *stmt, i64 key);

#endif
