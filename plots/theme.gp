# The theme. The colours are Okabe and Ito's, which survive colour blindness, and each line also
# has its own dash, for grey print.
if (!exists("picture")) { picture = "svg" }
if (picture eq "svg") { set terminal svg size width,height dynamic noenhanced font "sans-serif,13" background "white" }
if (picture eq "png") { set terminal pngcairo size 1.5*width,1.5*height noenhanced font "sans,10" fontscale 1.5 linewidth 1.5 pointscale 1.5 }
if (picture eq "pdf") { set terminal pdfcairo size width/100.0,height/100.0 noenhanced font "sans,14" background "white" }
set encoding utf8
array colour[6] = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#333333"]
do for [i=1:12] {
  dash = (i-1)%5 + 1
  set linetype i linecolor rgb colour[(i-1)%6 + 1] linewidth 2 dashtype dash pointtype 7
}
array fill[8] = ["#0072B2", "#56B4E9", "#009E73", "#E69F00", "#D55E00", "#CC79A7", "#F0E442", "#999999"]
good = "#56B4E9"; bad = "#D55E00"; faint = "#BBBBBB"; ink = "#222222"
set border 3 linecolor rgb "#555555" linewidth 1 dashtype 1
set tics nomirror out scale 0.5
set grid linecolor rgb "#E4E4E4" linewidth 1 dashtype 1
set format "%g"
set key above left horizontal reverse Left samplen 2 width 0
