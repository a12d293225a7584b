// The entry point on Linux.
#include "cli/program.hpp"

int main(int argc, char** argv) { return certa::cli::run_program({argv + 1, argv + argc}); }
