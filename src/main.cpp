#include "cli/program_main.h"

int main(int argc, char** argv) { return retry::run_program(argc, argv); }
