// A read-only VFS whose one file is a Go Source. The file's name is the Source's handle.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "_cgo_export.h"
#include "bridge.h"

typedef struct {
  sqlite3_file base;
  uintptr_t source;
} source_file;

static int file_read(sqlite3_file *file, void *to, int size, i64 offset) {
  return musterRead(((source_file *)file)->source, to, size, offset);
}

static int file_size(sqlite3_file *file, i64 *size) {
  *size = musterSize(((source_file *)file)->source);
  return SQLITE_OK;
}

static int file_close(sqlite3_file *file) { return SQLITE_OK; }
static int file_write(sqlite3_file *file, const void *from, int size, i64 offset) { return SQLITE_READONLY; }
static int file_truncate(sqlite3_file *file, i64 size) { return SQLITE_READONLY; }
static int file_ignore(sqlite3_file *file, int flags) { return SQLITE_OK; }
static int file_control(sqlite3_file *file, int op, void *arg) { return SQLITE_NOTFOUND; }
static int file_sector_size(sqlite3_file *file) { return 4096; }

static int file_unlocked(sqlite3_file *file, int *locked) {
  *locked = 0;
  return SQLITE_OK;
}

// An immutable file is read without locks, journals or checks for change.
static int file_characteristics(sqlite3_file *file) { return SQLITE_IOCAP_IMMUTABLE; }

static const struct io_methods file_methods = {
    .version = 1,
    .close = file_close,
    .read = file_read,
    .write = file_write,
    .truncate = file_truncate,
    .sync = file_ignore,
    .size = file_size,
    .lock = file_ignore,
    .unlock = file_ignore,
    .check_reserved_lock = file_unlocked,
    .control = file_control,
    .sector_size = file_sector_size,
    .characteristics = file_characteristics,
};

// Refusing every file but the database means that nothing read here can reach the disk uncompressed.
static int vfs_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *opened) {
  file->methods = NULL;
  if (!name || !(flags & SQLITE_OPEN_MAIN_DB)) return SQLITE_CANTOPEN;
  ((source_file *)file)->source = strtoull(name, NULL, 10);
  file->methods = &file_methods;
  if (opened) *opened = SQLITE_OPEN_READONLY;
  return SQLITE_OK;
}

static int vfs_remove(sqlite3_vfs *vfs, const char *name, int sync) { return SQLITE_READONLY; }

static int vfs_access(sqlite3_vfs *vfs, const char *name, int flags, int *exists) {
  *exists = 0;
  return SQLITE_OK;
}

static int vfs_full_path(sqlite3_vfs *vfs, const char *name, int room, char *to) {
  snprintf(to, room, "%s", name);
  return SQLITE_OK;
}

static sqlite3_vfs source_vfs = {
    .version = 1,
    .file_size = sizeof(source_file),
    .max_path = 64,
    .name = "muster",
    .open = vfs_open,
    .remove = vfs_remove,
    .access = vfs_access,
    .full_path = vfs_full_path,
};

int muster_register_vfs(void) {
  sqlite3_vfs *system = sqlite3_vfs_find(NULL);
  if (!system) return SQLITE_CANTOPEN;
  source_vfs.data = system->data;
  memcpy(source_vfs.inherited, system->inherited, sizeof source_vfs.inherited);
  return sqlite3_vfs_register(&source_vfs, 0);
}

int muster_open(uintptr_t source, sqlite3 **db) {
  char name[32];
  snprintf(name, sizeof name, "%" PRIuPTR, source);
  return sqlite3_open_v2(name, db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, source_vfs.name);
}
