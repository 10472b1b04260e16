#!/usr/bin/env bash
# Lines of handwriting, with an MDLSTM network that trains on a laptop.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/path.sh"

usage="Trains and scores a recogniser of handwritten lines.
Usage: run.sh --corpus DIR [options]

DIR has train.tsv, dev.tsv and test.tsv, with an image's path, a tab and its text on each line. Or it has images with
.gt.txt files beside them, or scans with PAGE or ALTO XML, in the folders train, dev and test or else in any,
when a tenth each is held out.
"
network=$(absolute "$(dirname "${BASH_SOURCE[0]}")")/conf/mdlstm.xconfig
height=48 pad=0
augment="slant[shear=0~0.3] stretch[factor=1~0.2] zoom[factor=1~0.12,shift=0~0.06] contrast[factor=1~0.4]"
. "$JEBENA_ROOT/egs/common/handwriting.sh"

# import_corpus DIR
import_corpus() {
  local set
  for set in train dev test; do
    if [[ -e $1/train.tsv ]]; then
      import_lines "$1/$set.tsv" $set
    elif [[ -d $1/train ]]; then
      import_lines "$1/$set" $set
    else
      import_lines --part=$set "$1" $set
    fi
  done
}

inputs=("$corpus")
if [[ -e $corpus/train.tsv ]]; then inputs=("$corpus"/{train,dev,test}.tsv); fi
[[ $work/ != "$corpus"/* ]] || $list_stages || die "--work must lie outside the corpus"
run_stage 1 "data directories" --in "${inputs[@]}" --data data/{train,dev,test} \
  --out data/{train,dev,test}/{images.scp,utt2spk,text} -- import_corpus "$corpus"
handwriting_stages
