// jemalloc's settings for the program.
const char *malloc_conf = "narenas:2";
