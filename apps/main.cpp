#include <cstdio>

int main() { std::puts("reel " REEL_VERSION); }
