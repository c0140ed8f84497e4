# find_package(braid) gives these targets, and needs no other package.
#
#   braid::braid    the library, for a program that embeds the engine
#   braid::plugin   the headers alone, for a plugin
#   braid::command  the command, for tests and custom commands
include("${CMAKE_CURRENT_LIST_DIR}/braid-targets.cmake")
