# What `cmake --install` lays out. Nothing in it names the prefix, so it can be moved.

# No library is installed, and GNUInstallDirs would only guess at a folder for them.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Object code libraries")
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
set(CMAKE_INSTALL_MESSAGE LAZY)

set(helper_folder ${CMAKE_INSTALL_LIBEXECDIR}/paceline)
file(RELATIVE_PATH helpers_from_bin ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBEXECDIR}/paceline)
set_source_files_properties(runners/launcher.c PROPERTIES
                            COMPILE_DEFINITIONS PACELINE_HELPER_FOLDER="${helpers_from_bin}")

# Libraries from conda-forge, Spack or a module are found later without their environment. CMake
# leaves out those in the source tree, where .conda/ is, so the folders are named as well.
set(library_folders)
foreach(library ${GLIB_LINK_LIBRARIES} ${SQLITE_LINK_LIBRARIES} ${GIT2_LINK_LIBRARIES})
  get_filename_component(folder ${library} DIRECTORY)
  if(folder AND NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    list(APPEND library_folders ${folder})
  endif()
endforeach()
list(REMOVE_DUPLICATES library_folders)
set_property(TARGET paceline APPEND PROPERTY INSTALL_RPATH ${library_folders})
set_property(TARGET paceline PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS paceline DESTINATION ${CMAKE_INSTALL_BINDIR})
install(TARGETS paceline-launch DESTINATION ${helper_folder})
if(TARGET gpu-probe)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/paceline-gpu-probe DESTINATION ${helper_folder}
          COMPONENT gpu)
endif()

# As in the source tree, so that the manual's links hold.
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples ci DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS
        PATTERN .gitignore EXCLUDE PATTERN .paceline EXCLUDE PATTERN build.sh EXCLUDE
        REGEX "(\\.o|/gradient/gradient)$" EXCLUDE)

# Installs what paceline prints for the arguments that follow as FOLDER/NAME. It runs while
# installing, so the file is as new as the program, whichever targets were built.
function(paceline_install_output folder name)
  if(NOT IS_ABSOLUTE ${folder})
    set(folder "\${CMAKE_INSTALL_PREFIX}/${folder}")
  endif()
  list(JOIN ARGN " " arguments)
  string(CONFIGURE [[
    string(RANDOM unique)
    set(printed "@PROJECT_BINARY_DIR@/printed-${unique}")
    execute_process(COMMAND "$<TARGET_FILE:paceline>" @arguments@ OUTPUT_FILE "${printed}"
                    RESULT_VARIABLE status)
    if(status EQUAL 0)
      file(INSTALL "${printed}" DESTINATION "@folder@" RENAME @name@ MESSAGE_LAZY)
    endif()
    file(REMOVE "${printed}")
    if(NOT status EQUAL 0)
      message(FATAL_ERROR "`paceline @arguments@` failed: ${status}")
    endif()
  ]] code @ONLY)
  install(CODE "${code}")
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  set(data ${CMAKE_INSTALL_DATADIR})
  paceline_install_output(${CMAKE_INSTALL_MANDIR}/man1 paceline.1 describe man)
  paceline_install_output(${data}/paceline paceline.schema.json describe schema)
  paceline_install_output(${data}/bash-completion/completions paceline completion bash)
  paceline_install_output(${data}/zsh/site-functions _paceline completion zsh)
  paceline_install_output(${data}/fish/vendor_completions.d paceline.fish completion fish)
endif()
