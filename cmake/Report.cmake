# The report's page, script and plotting library, as lists of bytes for app/analysis to include.
find_file(CHART_JS chart.min.js PATH_SUFFIXES share/javascript/chart.js REQUIRED
  DOC "Chart.js 3, as a bundle for browsers (Debian's libjs-chart.js)")

set(report_sources ${PROJECT_SOURCE_DIR}/app/analysis/report)
foreach(source ${report_sources}/page.html ${report_sources}/report.js ${CHART_JS})
  cmake_path(GET source FILENAME name)
  file(READ ${source} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT embedded/report/${name}.inc CONTENT "${bytes}\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
endforeach()
target_include_directories(app PRIVATE ${PROJECT_BINARY_DIR}/embedded)
