# Excel output, where libxlsxwriter is installed. Without it that one format gives an error.

option(PACELINE_EXCEL "Write Excel files if libxlsxwriter is found" ON)

if(PACELINE_EXCEL)
  pkg_check_modules(XLSXWRITER IMPORTED_TARGET xlsxwriter)
endif()
if(PACELINE_EXCEL AND XLSXWRITER_FOUND)
  target_link_libraries(superbench PRIVATE PkgConfig::XLSXWRITER)
  set_source_files_properties(tracker/superbench/output/excel.c PROPERTIES
                              COMPILE_DEFINITIONS PACELINE_HAS_XLSXWRITER)
else()
  message(STATUS "Building without Excel output, which needs libxlsxwriter")
endif()
