# gnuplot bench/headlines.gnuplot > docs/headlines.svg
set terminal svg size 900,430 font "sans,12" background "white" noenhanced
set datafile separator "|"
table = "< sed -n '/^| Work | certa | Unchecked | Baseline | /,/^$/p' docs/performance.md | tail -n +3"
set title "H200: certa's speed, with checks on, over an unchecked baseline's"
set logscale x
set xrange [0.3:30000]
set yrange [12.7:-0.7]
set xtics (0.5, 1, 2, 5, 10, 100, 1000) nomirror
set ytics nomirror scale 0
set border 1
set grid xtics lc "#dddddd"
set style fill solid noborder
unset key
gain(dummy) = column(6) / column(3)
plot table using (1):0:(1):(gain(0)):($0 - 0.3):($0 + 0.3):(gain(0) < 1 ? 0xc2410c : 0x0b6bcb):ytic(2) \
       with boxxyerror lc rgb variable, \
     "" using (gain(0) < 1 ? 1 : gain(0)):0:(sprintf("%.3g", gain(0)) . " × " . strcol(5)) \
       with labels left offset 0.5,0
