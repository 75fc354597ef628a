// The part of SQLite's public interface that this package calls. The library itself is the one that
// go-sqlite3 compiles, whose header is not on our include path. SQLite never changes these layouts.
#ifndef MUSTER_SQLITE_API_H
#define MUSTER_SQLITE_API_H

#include <stdint.h>

enum {
  SQLITE_OK = 0,
  SQLITE_READONLY = 8,
  SQLITE_IOERR = 10,
  SQLITE_NOTFOUND = 12,
  SQLITE_CANTOPEN = 14,
  SQLITE_ROW = 100,
  SQLITE_DONE = 101,

  SQLITE_OPEN_READONLY = 0x1,
  SQLITE_OPEN_MAIN_DB = 0x100,
  SQLITE_OPEN_NOMUTEX = 0x8000,
  SQLITE_IOCAP_IMMUTABLE = 0x2000,
};

typedef long long i64;
typedef struct sqlite3 sqlite3;
typedef struct sqlite3_stmt sqlite3_stmt;

int sqlite3_open_v2(const char *, sqlite3 **, int, const char *);
int sqlite3_close(sqlite3 *);
const char *sqlite3_errmsg(sqlite3 *);
const char *sqlite3_errstr(int);
int sqlite3_exec(sqlite3 *, const char *, int (*)(void *, int, char **, char **), void *, char **);
int sqlite3_prepare_v2(sqlite3 *, const char *, int, sqlite3_stmt **, const char **);
int sqlite3_bind_int64(sqlite3_stmt *, int, i64);
int sqlite3_step(sqlite3_stmt *);
int sqlite3_reset(sqlite3_stmt *);
int sqlite3_finalize(sqlite3_stmt *);
const void *sqlite3_column_blob(sqlite3_stmt *, int);
int sqlite3_column_bytes(sqlite3_stmt *, int);
int sqlite3_column_count(sqlite3_stmt *);

typedef struct {
  const struct io_methods *methods;
} sqlite3_file;

struct io_methods {
  int version; // 1
  int (*close)(sqlite3_file *);
  int (*read)(sqlite3_file *, void *, int, i64);
  int (*write)(sqlite3_file *, const void *, int, i64);
  int (*truncate)(sqlite3_file *, i64);
  int (*sync)(sqlite3_file *, int);
  int (*size)(sqlite3_file *, i64 *);
  int (*lock)(sqlite3_file *, int);
  int (*unlock)(sqlite3_file *, int);
  int (*check_reserved_lock)(sqlite3_file *, int *);
  int (*control)(sqlite3_file *, int, void *);
  int (*sector_size)(sqlite3_file *);
  int (*characteristics)(sqlite3_file *);
};

typedef struct sqlite3_vfs sqlite3_vfs;
struct sqlite3_vfs {
  int version; // 1
  int file_size;
  int max_path;
  sqlite3_vfs *next;
  const char *name;
  void *data;
  int (*open)(sqlite3_vfs *, const char *, sqlite3_file *, int, int *);
  int (*remove)(sqlite3_vfs *, const char *, int);
  int (*access)(sqlite3_vfs *, const char *, int, int *);
  int (*full_path)(sqlite3_vfs *, const char *, int, char *);
  void (*inherited[8])(void); // dynamic loading, randomness, sleep, time and the last error
};

sqlite3_vfs *sqlite3_vfs_find(const char *);
int sqlite3_vfs_register(sqlite3_vfs *, int);

#endif
