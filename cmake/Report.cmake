# The plotting library that app/analysis embeds in its reports.
find_file(CHART_JS chart.min.js PATH_SUFFIXES share/javascript/chart.js REQUIRED
  DOC "Chart.js 3, as a bundle for browsers (Debian's libjs-chart.js)")
target_compile_definitions(app PRIVATE QUARKILN_CHART_JS="${CHART_JS}")
