#!/usr/bin/env bats
# Line images: reading them, and importing their corpora.
load ../support/common

setup_file() {
  python3 "$ROOT/tests/support/lines.py" variants "$BATS_FILE_TMPDIR"
  python3 "$ROOT/tests/support/lines.py" corpus "$BATS_FILE_TMPDIR/corpus"
}

setup() {
  enter_test_folder
  cp -r "$BATS_FILE_TMPDIR"/{*.p??,expected,corpus} .
}

# features PLACE OPTION...
features() { compute-image-feats "${@:2}" scp:- ark,t:- <<<"a $1"; }

@test "colour, alpha, 16 bits, a palette and interlacing all give the values of 8-bit grey" {
  features grey.png --pad=0 >grey
  texts_near grey expected 1e-6
  for image in *.png 'cat rgb.png |'; do features "$image" --pad=0 | cmp - grey; done
}

@test "a JPEG gives the values that djpeg does, under any name" {
  for kind in 'grey.pgm' '-progressive grey.pgm' 'grey.ppm'; do
    # shellcheck disable=SC2086
    cjpeg -quality 60 $kind >line.png
    djpeg -grayscale line.png | tail -c 210 | od -An -v -tu1 -w21 |
      awk '{ for (x = 1; x <= NF; x++) column[x] = column[x] " " $x / 255 }
        END { print "a ["; for (x = 1; x <= 21; x++) print column[x]; print "]" }' >expected
    features line.png --pad=0 --invert=false >actual
    texts_near actual expected 1e-5
  done
}

@test "JPEG, PNG and TIFF are turned as their tags say" {
  python3 "$ROOT/tests/support/lines.py" turned turned
  for tag in {1..8}; do
    cjpeg -quality 100 "turned/$tag.pgm" | tail -c +3 | cat "turned/$tag.start" - >"turned/$tag.jpg"
    for ending in png tif jpg; do
      features "turned/$tag.$ending" --pad=0 >actual
      texts_near actual expected 0.01
    done
  done
  head -c 100 turned/1.tif >cut.tif
  run -1 features cut.tif
  [[ $output == *'the TIFF is damaged'* ]]
}

@test "scaling keeps the shape and the mean, and the padding is white" {
  features grey.png --pad=2 --height=5 >small
  [[ $(feat-to-len ark:small ark,t:- | xargs) == 'a 15' && $(feat-to-dim ark:small -) == 9 ]]
  near "$(awk 'NR > 1 { for (y = 1; y <= 9; y++) sum += $y } END { print sum / 55 }' small)" 0.5 0.02
  [[ $(sed -n 2p small | xargs) == '0 0 0 0 0 0 0 0 0' ]]
}

@test "every bad image is named with its cause in one pass, and nothing is written unless they are skipped" {
  head -c 60 grey.png >cut.png
  cjpeg grey.pgm | head -c -30 >cut.jpg
  : >empty.png
  { head -c 50 grey.png && printf X && tail -c +52 grey.png; } >flipped.png
  for name in grey.png cut.png cut.jpg empty.png flipped.png grey.pgm absent.png; do echo "$name $name"; done >images.scp
  run -1 compute-image-feats scp:images.scp ark:out
  for cause in 'cut.png: the PNG is damaged (it is cut short)' 'cut.jpg: the JPEG is damaged' 'file is empty' \
    'flipped.png: the PNG is damaged' 'not PNG, JPEG or TIFF' absent.png '6 of 7 images'; do
    [[ $output == *"$cause"* ]]
  done
  [[ ! -e out ]]
  compute-image-feats --skip-bad scp:images.scp ark:out
  [[ $(feat-to-len ark:out ark,t:- | xargs) == 'grey.png 51' ]]
}

@test "a table of lines is the same as Windows and spreadsheets save it" {
  printf 'lines/dev0.png\til a dit "é"\nlines/dev1.png\t"oui"\nlines/dev2.png\n' >corpus/a.tsv
  import-images corpus/a.tsv clean
  [[ $(<clean/text) == $'lines-dev0 il a dit "é"\nlines-dev1 "oui"\nlines-dev2' ]]
  printf 'Path\tText\r\nlines\\dev1.png\t"""oui"""\r\n\r\nlines\\dev0.png\t"il a  dit ""e\xcc\x81"""\r\nlines\\dev2.png\t' |
    iconv -f utf-8 -t utf-16 >corpus/b.tsv
  import-images corpus/b.tsv saved
  cmp {clean,saved}/text
  cmp {clean,saved}/images.scp
  echo 'lines/dev0.png il a dit' >corpus/c.tsv
  run -1 import-images corpus/c.tsv spaces
  [[ $output == *'c.tsv, line 1: expected an image'*'one tab'* ]]
  awk -F '\t' '{ print $2 "\t" $1 }' corpus/dev.tsv >corpus/c.tsv
  run -1 import-images corpus/c.tsv swapped
  cut -f 1 corpus/dev.tsv >corpus/c.tsv
  run -1 import-images corpus/c.tsv no_text
  [[ $output == *'has any text'* ]]
  printf 'lines/dev0.png\tnon\n' >>corpus/a.tsv
  run -1 import-images corpus/a.tsv twice
  [[ $output == *'a.tsv, line 4'*'two values'* ]]
}

@test "images with .gt.txt files are divided into parts that share no line" {
  while IFS=$'\t' read -r image text; do echo "$text" >"corpus/${image%.png}.gt.txt"; done <corpus/train.tsv
  mv corpus/lines/train0{,.bin}.png
  run -0 import-images corpus all
  [[ $output == *'10 images have no .gt.txt'* ]]
  for part in train dev test; do import-images --part=$part corpus $part; done
  cat {train,dev,test}/text | cmp - all/text
  [[ $(wc -l <train/text) == 32 && $(wc -l <test/text) == 4 ]]
  rm corpus/lines/train1.png
  run -1 import-images corpus all
  [[ $output == *'train1.gt.txt has no PNG, JPEG or TIFF'* ]]
}
