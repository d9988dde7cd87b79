// Preloaded into a recorder. Each time that it flushes a file of DATA_FOLDER, this saves a copy in SYNCED_FOLDER, which
// therefore holds all that is certain to survive a power cut.
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;

// Reads through the caller's descriptor, because closing another would release SQLite's lock.
static int save_copy(int file, const char *name) {
  static char bytes[1 << 16];
  char partial[PATH_MAX], whole[PATH_MAX];
  snprintf(partial, sizeof partial, "%s/partial", getenv("SYNCED_FOLDER"));
  snprintf(whole, sizeof whole, "%s%s", getenv("SYNCED_FOLDER"), name);
  int copy = open(partial, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  ssize_t count;
  for (off_t at = 0; (count = pread(file, bytes, sizeof bytes, at)) > 0; at += count) {
    if (write(copy, bytes, count) != count) abort();
  }
  close(copy);
  return count < 0 ? -1 : rename(partial, whole);
}

int fsync(int file) {
  char link[32], path[PATH_MAX] = {0};
  const char *folder = getenv("DATA_FOLDER");
  size_t length = strlen(folder);
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) < 0) return -1;
  if (strncmp(path, folder, length) != 0 || path[length] != '/') return 0;
  pthread_mutex_lock(&one_at_a_time);
  int result = save_copy(file, path + length);
  pthread_mutex_unlock(&one_at_a_time);
  return result;
}

int fdatasync(int file) { return fsync(file); }
