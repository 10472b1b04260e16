#!/usr/bin/env bats
# Pages in PAGE and ALTO XML as a corpus of lines.
load ../support/common

setup() {
  enter_test_folder
  need_program ffmpeg ffmpeg
  mkdir -p book/page
  # Paper, with one black bar in the first line's outline, and one in its box but outside the outline.
  ffmpeg -v error -f lavfi -i color=white:200x100 -vf drawbox=20:12:30:8:black:fill,drawbox=150:32:20:6:black:fill \
    -frames:v 1 -pix_fmt gray 'book/p 1.png'
}

page() {
  cat <<END
<?xml version="1.0" encoding="UTF-8"?><pc:PcGts xmlns:pc="urn:page"><pc:Page imageFilename="C:\\scans\\p 1.png" $1><pc:TextRegion>
<pc:TextLine id="a"><pc:Coords points="$2"/><pc:TextEquiv index="2"><pc:Unicode>other</pc:Unicode></pc:TextEquiv>
<pc:TextEquiv index="1"><pc:Unicode>Tom &amp; Jérôme</pc:Unicode></pc:TextEquiv></pc:TextLine>
<pc:TextLine id="blank"><pc:Coords points="0,0 9,0 9,9"/></pc:TextLine></pc:TextRegion></pc:Page></pc:PcGts>
END
}

dark_pixels() { ffmpeg -v error -i "$(cut -d ' ' -f 2- "$1/images.scp")" -f rawvideo -pix_fmt gray - | od -An -v -tu1 -w1 | awk '$1 < 128' | wc -l; }

@test "a line is cut out along its outline, from either format and from a scan of another size" {
  page 'imageWidth="200" imageHeight="100"' '10,10 190,10 190,30 100,30 100,40 10,40' >book/page/one.xml
  echo '<mets/>' >book/mets.xml
  import-images book data
  [[ $(cut -d ' ' -f 2- data/text) == 'Tom & Jérôme' && $(dark_pixels data) == 240 ]]
  jebena check book
  page 'imageWidth="400" imageHeight="200"' '20,20 380,20 380,60 200,60 200,80 20,80' >book/page/one.xml
  import-images book scaled
  cmp {data,scaled}/lines/page-one-001.png

  rm book/page/one.xml
  echo '<alto><Layout><Page WIDTH="200" HEIGHT="100"><TextLine HPOS="10" VPOS="10" WIDTH="180" HEIGHT="30"><String CONTENT="to"/><SP/>
    <String CONTENT="geth"/><HYP CONTENT="-"/></TextLine></Page></Layout></alto>' >'book/p 1.xml'
  import-images book boxed
  [[ $(cut -d ' ' -f 2- boxed/text) == 'to geth-' && $(dark_pixels boxed) == 360 ]]
}

@test "a scan that is missing or of another shape, and XML that is cut short, are named" {
  page 'imageWidth="100" imageHeight="200"' '10,10 90,10 90,30' >book/page/one.xml
  run -1 import-images book data
  [[ $output == *"one.xml, line 'a'"*'cropped or turned'* ]]
  rm book/*.png
  run -1 import-images book data
  [[ $output == *'export the images too'* ]]
  truncate -s 200 book/page/one.xml
  run -1 import-images book data
  [[ $output == *'one.xml is not whole XML'* ]]
}
