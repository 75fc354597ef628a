// Reads a whole row in one crossing.
#include "bridge.h"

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
