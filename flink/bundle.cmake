# Gathers in OUTPUT what a TaskManager needs to run braid: the ENGINE, the PLUGIN that comes with
# it, and their libraries, except those of the C and C++ runtimes. `index` has a line for each file,
# with its SHA-256 and its name.
file(REMOVE_RECURSE ${OUTPUT})
file(COPY ${ENGINE} DESTINATION ${OUTPUT})
file(COPY ${PLUGIN} DESTINATION ${OUTPUT}/plugins)
if(STRIP)
  cmake_path(GET ENGINE FILENAME name)
  execute_process(COMMAND ${STRIP} --strip-unneeded ${OUTPUT}/${name} COMMAND_ERROR_IS_FATAL ANY)
endif()

file(GET_RUNTIME_DEPENDENCIES MODULES ${ENGINE} ${PLUGIN} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
foreach(library ${libraries})
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${OUTPUT}/${name})
endforeach()

cmake_path(ABSOLUTE_PATH OUTPUT)
file(GLOB_RECURSE names RELATIVE ${OUTPUT} ${OUTPUT}/*)
foreach(name ${names})
  file(SHA256 ${OUTPUT}/${name} digest)
  file(APPEND ${OUTPUT}/index "${digest} ${name}\n")
endforeach()
