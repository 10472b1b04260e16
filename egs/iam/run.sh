#!/usr/bin/env bash
# The IAM handwriting database, with the network of Voigtlaender, Doetsch and Ney (2016).
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/path.sh"

usage="Trains and scores the 2.63 M-parameter MDLSTM on IAM's lines. The corpus needs registration, so it is not downloaded.
Usage: run.sh --corpus DIR [options]

DIR has lines.txt (or ascii/lines.txt), and the images under lines/.
  --train-ids FILE, --dev-ids FILE, --test-ids FILE
                    Ids of lines or of forms (default: DIR's trainset.txt, validationset1.txt and testset.txt,
                    of IAM's writer-independent task)
  --skip-err true   Leave out the training lines whose segmentation IAM marks err"
network=$(absolute "$(dirname "${BASH_SOURCE[0]}")")/conf/mdlstm.json
height=0 pad=15 augment=
train_ids='' dev_ids='' test_ids='' skip_err=false
. "$JEBENA_ROOT/egs/common/handwriting.sh"

# import_corpus DIR SKIP_ERR TRAIN_IDS DEV_IDS TEST_IDS
import_corpus() {
  import_lines --skip-err="$2" --ids="$3" "$1" train
  import_lines --ids="$4" "$1" dev
  import_lines --ids="$5" "$1" test
}

lists=()
for list in "${train_ids:-$corpus/trainset.txt}" "${dev_ids:-$corpus/validationset1.txt}" "${test_ids:-$corpus/testset.txt}"; do
  lists+=("$(cd "$start" && absolute "$list")")
  [[ -f ${lists[-1]} ]] || $list_stages ||
    die "$list is missing; unpack IAM's task lists into the corpus, or give --train-ids, --dev-ids and --test-ids"
done
transcripts=$corpus/lines.txt
[[ ! -f $corpus/ascii/lines.txt || -f $transcripts ]] || transcripts=$corpus/ascii/lines.txt
run_stage 1 "data directories" --in "$transcripts" "${lists[@]}" --data data/{train,dev,test} \
  --out data/{train,dev,test}/{images.scp,utt2spk,text} -- import_corpus "$corpus" "$skip_err" "${lists[@]}"
handwriting_stages
