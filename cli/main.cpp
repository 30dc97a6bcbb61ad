#include <iostream>

#include "cli/command_line.hpp"

int main(int argc, char** argv) { return breakeven::run_command_line(argc, argv, std::cout, std::cerr); }
