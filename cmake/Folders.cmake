# One library target for each source folder.

add_library(foundation INTERFACE)
target_link_libraries(foundation INTERFACE PkgConfig::GLIB m)
if(PACELINE_SANITIZE)
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(foundation INTERFACE ${sanitize})
  target_link_options(foundation INTERFACE ${sanitize})
endif()
if(PACELINE_FUZZ)
  target_compile_options(foundation INTERFACE -fsanitize=fuzzer-no-link)
endif()

# Makes "FOLDER/x.h" visible to TARGET and its users. The source root is on no include path,
# only a link to this one folder is, so an include that breaks the layering does not compile.
function(paceline_expose target folder)
  set(root ${PROJECT_BINARY_DIR}/include/for-${target})
  get_filename_component(parent ${root}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()

# A library named after FOLDER's last part, which may use the targets that follow it.
function(paceline_folder folder)
  get_filename_component(target ${folder} NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.c)
  # These are programs of their own.
  list(FILTER sources EXCLUDE REGEX "^runners/(launch|gpu)/")
  add_library(${target} STATIC ${sources})
  paceline_expose(${target} ${folder})
  target_link_libraries(${target} PUBLIC foundation ${ARGN})
endfunction()

# Fails the build if subfolders of these folders include each other, directly or through others.
function(paceline_forbid_cycles)
  list(TRANSFORM ARGN APPEND /*.[ch] OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
  set(script ${PROJECT_SOURCE_DIR}/cmake/IncludeCycles.cmake)
  add_custom_command(OUTPUT include/acyclic
                     COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFOLDERS=${ARGN}"
                             -P ${script}
                     COMMAND ${CMAKE_COMMAND} -E touch include/acyclic
                     DEPENDS ${files} ${script} COMMENT "Checking the includes" VERBATIM)
  add_custom_target(acyclic DEPENDS include/acyclic)
endfunction()
