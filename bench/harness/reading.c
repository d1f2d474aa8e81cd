/* Prints the milliseconds that THREADS threads take to read BYTES bytes once: reading BYTES THREADS. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

typedef uint64_t Line[8];

/* One core reads several streams side by side faster than one. How many is best depends on the processor. */
enum { kMostStreams = 8, kRounds = 10, kMostThreads = 256 };

typedef struct {
  Line* lines;
  size_t count;
  size_t streams;
} Share;

static double Now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void* Read(void* argument) {
  const Share* share = argument;
  const size_t length = share->count / share->streams;
  for (size_t i = 0; i < length; ++i) {
    /* A word of each line brings in all of it. */
    for (size_t stream = 0; stream < share->streams; ++stream)
      (void)*(const volatile uint64_t*)share->lines[stream * length + i];
  }
  return NULL;
}

int main(int argc, char** argv) {
  const size_t count = argc == 3 ? strtoull(argv[1], NULL, 10) / sizeof(Line) : 0;
  const size_t threads = argc == 3 ? strtoull(argv[2], NULL, 10) : 0;
  if (count == 0 || threads == 0 || threads > kMostThreads) return 2;
  Line* lines = mmap(NULL, count * sizeof(Line), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (lines == MAP_FAILED) return 1;
  madvise(lines, count * sizeof(Line), MADV_HUGEPAGE);
  for (size_t i = 0; i < count; ++i) lines[i][0] = i;

  double best = 1e9;
  for (size_t round = 0; round < (size_t)kRounds * kMostStreams; ++round) {
    pthread_t workers[kMostThreads];
    Share shares[kMostThreads];
    const double start = Now();
    for (size_t i = 0; i < threads; ++i) {
      shares[i] = (Share){lines + i * (count / threads), count / threads, 1 + round % kMostStreams};
      if (i + 1 < threads && pthread_create(&workers[i], NULL, Read, &shares[i]) != 0) return 1;
    }
    Read(&shares[threads - 1]);
    for (size_t i = 0; i + 1 < threads; ++i) pthread_join(workers[i], NULL);
    const double seconds = Now() - start;
    if (seconds < best) best = seconds;
  }
  printf("%f\n", 1e3 * best);
  return 0;
}
