# certa_pricing > times.csv && gnuplot -c bench/error_time.gnuplot times.csv > docs/error_time.svg
set terminal svg size 960,400 font "sans,11" background "white"
set datafile separator ","
set multiplot layout 1,2
set logscale xy
set format xy "1e%L"
unset mxtics
unset mytics
set xlabel "microseconds an option, on one core"
set ylabel "root mean square error"
set xrange [0.01:1e8]
set yrange [1e-13:2]
set key bottom right
set grid lc "#dddddd"
only(contract, library) = strcol(1) eq contract && strcol(2) eq library ? $5 : NaN
do for [contract in "american asian_arithmetic"] {
  set title contract eq "american" ? "American puts" : "Continuous arithmetic Asian calls"
  plot ARG1 using (only(contract, "certa")):6 with linespoints pt 7 lc "#0b6bcb" title "certa, by tolerance", \
       "" using (only(contract, "QuantLib")):6 with points pt 5 lc "#c2410c" title "QuantLib 1.29", \
       "" using (only(contract, "QuantLib")):6:3 with labels left offset 1,0 font ",9" notitle
}
unset multiplot
