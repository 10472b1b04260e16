# egs/custom --from: more speech for the model of an earlier run, whose work folder is $from. Its phones, features,
# tree and GMMs stay; its words and text are added to.
# shellcheck shell=bash disable=SC2034,SC2154

# Sets $from, which may have been given as any folder within the earlier run's.
find_earlier_run() {
  local given=$from
  while [[ $from == */* && ! -f $from/$dir/final.mdl ]]; do from=${from%/*}; done
  [[ -f $from/exp/lda/final.mdl && -f $from/exp/bundle/MANIFEST && -d $from/$texts ]] ||
    die "--from: $given is not the work folder of a finished run of this recipe"
  [[ ! $from -ef $work ]] || die "--from: the new model needs a --work folder of its own"
  [[ -z $size && $spec_augment == false && $units != pieces ]] ||
    die "--from keeps the network and writes words, so it cannot go with --size, --spec-augment or --units pieces"
  [[ -n $lm || -f $from/data/local/lm/lm.arpa ]] || die "--from: the earlier run was given --lm, so this one needs it too"
  units=words
  [[ -n $text || -f $from/data/local/letters.dict ]] || text=as-is
}

# extend_lexicon FROM LEXICON LM LM_TEXT SPOKEN LANGUAGE: a new word is kept if the model has its phones.
extend_lexicon() {
  local old=$1/data/local words=$2 set dict=data/local/dict
  gather_text "$4" --spoken-form="$5" --language="$6"
  cat "$old"/text/words/{train,tune} >>"$texts"/words/train
  cat "$old/text/words/more" >>"$texts"/words/more
  drop_held_out "$texts"/words/more
  if [[ -z $words && -f $old/letters.dict ]]; then
    words=data/local/letters.dict
    with_ids "$texts"/words/{train,tune} | spell-words --print-args=false --more-text="$texts"/words/more --lm="$3" - $words
  fi
  cp -r "$old/dict" $dict
  rm -f $dict/lexiconp.txt
  if [[ -n $words ]]; then
    prepare-dict --print-args=false --unknown-phone=SPN "$words" ${dict}_new
    awk 'FILENAME != ARGV[3] { for (i = 1; i <= NF; i++) known[$i]; next }
      { for (i = 2; i <= NF; i++) if (!($i in known)) { if (++lost <= 5) some = some " " $1; next } } 1
      END { if (lost) print "warning: " lost " words have sounds that the model lacks, and are left out, such as" some >"/dev/stderr" }
    ' $dict/{non,}silence_phones.txt ${dict}_new/lexicon.txt | sort -u - "$old/dict/lexicon.txt" >$dict/lexicon.txt
  fi
  prepare_lang.sh $dict "<UNK>" data/local/lang data/lang
  cmp -s <(grep -v '^#' data/lang/phones.txt) <(grep -v '^#' "$1/data/lang/phones.txt") ||
    die "$1/data/lang has other phones than $old/dict; run its recipe again"
}

copy_settings() { mkdir -p "$conf" && cp "$from/$conf"/mfcc{,_hires}.conf "$conf"; }

# keep_tree FROM: with the earlier alignments beside the new ones, so that the denominator keeps its phone sequences.
keep_tree() {
  local old=$1/$tree_dir jobs n
  jobs=$(<exp/tri_lats_sp/num_jobs)
  mkdir -p "$tree_dir"
  cp "$old"/{tree,final.mdl,phones.txt} "$tree_dir"
  submit JOB=1:"$jobs" "$tree_dir/log/convert.JOB.log" convert-ali --frame-subsampling-factor=3 exp/tri_lats_sp/final.mdl \
    "$tree_dir"/{final.mdl,tree} 'ark:gunzip -c exp/tri_lats_sp/ali.JOB.gz |' "ark:| gzip -nc >$tree_dir/ali.JOB.gz"
  for ((n = 1; n <= $(<"$old/num_jobs"); n++)); do cp "$old/ali.$n.gz" "$tree_dir/ali.$((jobs + n)).gz"; done
  echo $((jobs + n - 1)) >"$tree_dir/num_jobs"
}

# score_earlier FROM SET
score_earlier() { step decode_bundle.sh --language "$language" "$1/exp/bundle" "data/$2" "exp/earlier/decode_$2"; }

# going_on_stages AUDIO_STAMP RATE
going_on_stages() {
  local gentle=(--trainer.input-model "$from/$dir/final.mdl" --trainer.num-epochs 4
    --trainer.optimization.num-jobs-initial 1 --trainer.optimization.num-jobs-final 1
    --trainer.optimization.initial-effective-lrate 0.001 --trainer.optimization.final-effective-lrate 0.0001)
  run_stage 8 "decoding with the earlier model" --in "$1" "$from/exp/bundle" "data/$scored"/{wav.scp,text} \
    --decode "exp/earlier/decode_$scored" -- score_earlier "$from" "$scored"
  own_input_stages "$1" "$2"
  run_stage 12 "numerator lattices, from the earlier GMMs" --in data/train_sp data/lang "$from/exp/lda/final.mdl" \
    --out exp/tri_lats_sp -- step align_lats.sh data/train_sp data/lang "$from/exp/lda" exp/tri_lats_sp
  run_stage 13 "the earlier tree" --in exp/tri_lats_sp "$from/$tree_dir/tree" --out "$tree_dir" -- keep_tree "$from"
  if $dry_run && ! $list_stages && ((stop_stage >= 15)); then
    train_network --dry-run true "${train_options[@]}" "${gentle[@]}" "${more_train_options[@]}"
    exit 0
  fi
  run_stage 15 "training the network further" --in data/train_sp_hires "$tree_dir" exp/tri_lats_sp "$from/$dir/final.mdl" \
    --model "$dir" -- train_network --trainer.srand "$seed" "${train_options[@]}" "${gentle[@]}" "${more_train_options[@]}"
  own_search_stages words
}
