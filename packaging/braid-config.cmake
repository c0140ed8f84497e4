# find_package(braid) gives these targets, and needs no other package.
#
#   braid::braid    the library, for a program that embeds the engine
#   braid::plugin   the headers alone, for a plugin
#   braid::command  the command, for tests and custom commands

# Found through the link from /lib to /usr/lib, the targets would look for their headers in /include.
get_filename_component(_braid_targets "${CMAKE_CURRENT_LIST_DIR}/braid-targets.cmake" REALPATH)
include("${_braid_targets}")
unset(_braid_targets)
