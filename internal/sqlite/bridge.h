// What the Go side calls. Each function does a whole job, since a crossing into C costs more than most.
#ifndef MUSTER_SQLITE_BRIDGE_H
#define MUSTER_SQLITE_BRIDGE_H

#include "api.h"

enum { MUSTER_COLUMNS = 3 };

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
muster_row muster_lookup(sqlite3_stmt *stmt, i64 key);

#endif
