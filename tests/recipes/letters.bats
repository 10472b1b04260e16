#!/usr/bin/env bats
# The recipes that stand in for DeepSpeech and wav2letter, on a language of tones.
load ../support/common
load ../support/tones

setup_file() { tone_corpus "$BATS_FILE_TMPDIR/clips"; }

setup() {
  enter_test_folder
  mkdir 'my wörk' && cd 'my wörk' || return
  cp -r "$BATS_FILE_TMPDIR/clips" .
  printf '# Comment\n \na\nb\nc\n' >alphabet.txt
}

deepspeech() { "$ROOT/egs/deepspeech/run.sh" --work work --nj 1 "$@"; }
wav2letter() { "$ROOT/egs/wav2letter/run.sh" "$@" --work work --nj 1; }

# expect_epochs EPOCHS UTTERANCES: in the output of the last run.
expect_epochs() { [[ $(grep -c "^Epoch [0-9]*: trained on $2 of $2 utterances" <<<"$output") == "$1" ]]; }

# expect_learned DECODE: most seeds make no error at all.
expect_learned() { near "$(awk -v name="/$1" '$1 == "%CER" && $NF ~ name "$" { print $2 }' work/RESULTS)" 0 15; }

# The lists are from real runs. At their own width, 2048, they need JEBENA_FULL_WIDTH=1, 20 CPU seconds each and 1.4 GB.
narrow=(--n_hidden 16)
if [[ -n ${JEBENA_FULL_WIDTH:-} ]]; then narrow=() && clips=2; fi

cut_training_set() { sed -i "$((${clips:=8} + 2)),\$d" clips/train.csv; }

@test "DeepSpeech's options of the run that had one step an epoch, after a run with less data shared its cache" {
  cut_training_set
  cp clips/lm.arpa kenlm.scorer
  head -n 2 clips/train.csv >clips/few.csv
  deepspeech --train_files clips/few.csv --feature_cache cache --n_hidden 8 --epochs 1
  [[ $(find cache -type f -size +1 | wc -l) == 1 ]]
  run -0 deepspeech \
    --show_progressbar true --train_cudnn true --alphabet_config_path alphabet.txt --scorer_path kenlm.scorer \
    --feature_cache cache --train_files clips/train.csv --dev_files clips/dev.csv --train_batch_size 32 \
    --dev_batch_size 32 --n_hidden 2048 --epochs 3 --learning_rate 0.0001 --dropout_rate 0.3 --lm_alpha 0.0 \
    --lm_beta 0.0 --log_level=0 --early_stop true --checkpoint_dir checkpoints/ "${narrow[@]}"
  expect_epochs 3 "$clips"
  [[ $output == *'have no effect: --train_cudnn --show_progressbar'* && $output == *'too little for a network'* ]]
  [[ $(find cache -type f -size +1 | wc -l) == $((clips + 2)) && -f checkpoints/final.mdl ]]
  grep -q '^%WER .* exp/deepspeech/decode_dev$' work/RESULTS
}

@test "DeepSpeech's options of the run with batches of 300" {
  cut_training_set
  run -0 deepspeech \
    --inter_op_parallelism_threads 4 --train_files clips/train.csv --test_files clips/test.csv --train_cudnn \
    --summary_dir summaries --checkpoint_dir checkpoints --export_dir model --epochs 30 --train_batch_size 300 \
    --test_batch_size 100 --learning_rate 0.001 "${narrow[@]}"
  expect_epochs 30 "$clips"
  [[ ${lines[-3]} == *"is $PWD/model/output_graph.mdl" ]]
  eval "${lines[-1]% AUDIO} clips/test1.wav"
  [[ -n $(find summaries -name 'events.out.tfevents*') ]]
  [[ $(cut -c 1-4 work/RESULTS | xargs) == '%CER %WER' ]]
}

@test "DeepSpeech's options of the run that exports into its checkpoint folder" {
  cut_training_set
  cp clips/* . && cp lm.arpa lm.binary
  run -0 deepspeech \
    --train_files train.csv --dev_files dev.csv --test_files test.csv --alphabet_config_path alphabet.txt \
    --lm_binary_path lm.binary --lm_trie_path trie --learning_rate 0.000025 --dropout_rate 0.2 --log_level 1 \
    --epochs 12 --export_dir out --checkpoint_dir out --use_allow_growth true --train_batch_size 24 "${narrow[@]}"
  expect_epochs 12 "$clips"
  cmp out/final.mdl out/output_graph.mdl
}

@test "DeepSpeech learns, goes on, is fine-tuned to other letters, and is scored without training" {
  # Eight clips can only be learned by heart.
  cp clips/train.csv clips/dev.csv && cp clips/train.csv clips/test.csv
  options=(--corpus clips --n_hidden=32 --normalize dimension --learning_rate 0.005 --train_batch_size 2 --layer_norm
    --augment 'volume[dbfs=-10~5]' --augment 'overlay[p=0.2,source=clips/dev.csv,snr=30]')
  deepspeech "${options[@]}" --epochs 2
  run -0 deepspeech "${options[@]}" --epochs 60 --export_dir model
  expect_epochs 58 8
  expect_learned decode_greedy_test
  sox clips/train5.wav -r 44100 -c 2 other.flac
  [[ $(letter-transcribe model/output_graph.mdl other.flac | tr -d ' ') == baac ]]
  [[ $(deepspeech "${options[@]}" --epochs 60 --export_dir model | grep -c 'up to date') == 7 ]]

  sed '2,$s/c\([^,]*\)$/ɔ\1/' clips/train.csv >clips/twi.csv
  tune=(--train_files clips/twi.csv --load_checkpoint_dir work/exp/deepspeech --save_checkpoint_dir twi --epochs 1)
  run -1 deepspeech "${tune[@]}"
  [[ $output == *"'ɔ' (U+0254), in 8 of the transcripts: $PWD/clips/twi.csv, line 2, 3,"* ]]
  run -0 deepspeech "${tune[@]}" --drop_source_layers 2
  [[ $output == *'start afresh: layer5, layer6'* && $(letter-info twi/final.mdl) == 'alphabet: ctc: | a b ɔ <blank>'* ]]
  run -1 deepspeech "${tune[@]}" --drop_source_layers 2 --train_files clips/train.csv
  [[ $output == *'the alphabet: was'*'another folder'* ]]

  deepspeech --checkpoint_dir work/exp/deepspeech --dev_files clips/dev.csv --test_files clips/test.csv \
    --scorer_path clips/lm.arpa --tune_lm --beam_width 20
  expect_learned decode_test
  sed -i '2s/$/ a/' clips/train.csv
  deepspeech "${options[@]}" --epochs 1
  cmp model/output_graph.mdl work/exp/replaced/deepspeech.1/final.mdl
}

@test "mistakes in DeepSpeech's options and data are named before any training" {
  refused() {
    run -1 deepspeech --train_files clips/train.csv --n_hidden 4 --epochs 1 "${@:2}"
    [[ $output == *"$1"* && ! -e work/exp/deepspeech ]]
  }
  refused '--one_shot_infer is not supported' --one_shot_infer a.wav
  refused '--bytes_output_mode=true is not supported' --bytes_output_mode
  refused "--epochs takes an integer, not 'ten'" --epochs ten
  refused 'no option --lr' --trainer.lr 1
  refused "'codec' is not supported" --augment 'codec[bitrate=8000]'
  refused alphabet.txt --scorer_path alphabet.txt
  rm clips/train3.wav
  refused 'train.csv, line 4: cannot open'
  echo 'train1.wav,0,abcabcabcabcabcabcabcabcabcabcabc' | sed 's/train1/dev1/' >>clips/train.csv
  run -0 deepspeech --train_files clips/train.csv --n_hidden 4 --epochs 1 --skip_bad
  [[ $output == *'Epoch 1: trained on 7 of 9 utterances'* ]]
  [[ $(cut -f 1 work/exp/deepspeech_init/skipped.tsv | xargs) == 'dev1 train3' ]]
  [[ $("$ROOT/egs/deepspeech/run.sh" --list-stages | wc -l) == 9 ]]
}

@test "wav2letter trains with ASG from a flags file, continues, forks and decodes" {
  printf '%s\n' '|' a b c >tokens.txt
  for word in ab ba c ca; do echo "$word $(fold -w 1 <<<$word | xargs) |"; done >lexicon.txt
  printf '%s\n' 'V -1 1 NFEAT 0' 'C NFEAT 16 4 2 -1' R 'RO 2 0 3 1' 'L 16 NLABEL' >small.arch
  printf '%s\r\n' '# From Windows' --datadir=clips --train=train.lst --valid=dev-clean:dev.lst --tokens=tokens.txt \
    --lexicon=lexicon.txt --arch=small.arch --rundir=runs --runname=first --criterion=asg --replabel=2 '--surround=|' \
    --transdiag=2 --lr=0.1 --lrcrit=0.005 --maxgradnorm=1.0 --batchsize=2 --onorm=target --sqnorm=true --mfsc=true \
    '--linseg="1"  # One epoch' --input=wav --iter=99 >train.cfg
  run -0 wav2letter train --iter=2 --flagsfile train.cfg --reportiters=1
  expect_epochs 2 8
  [[ $output == *'--iter=2 is taken as a number of epochs'* && $output == *'The 4 updates on an even segmentation'* ]]
  [[ $(grep -c '^epoch: .* | dev-clean-TER: ' <<<"$output") == 8 ]]

  run -1 wav2letter continue runs/first --replabel=1
  run -1 wav2letter fork runs/first --rundir runs --runname first
  [[ $output == *'would replace its source'* ]]
  mkdir elsewhere && cd elsewhere
  run -0 wav2letter continue ../runs/first --iter=20 --reportiters=0
  expect_epochs 18 8
  cd ..
  wav2letter decode --am runs/first --test clips/test.lst --lm clips/lm.arpa --lexicon lexicon.txt --lmweight 1 --beamsize 50
  expect_learned decode_test
  [[ $(letter-transcribe --lexicon=lexicon.txt runs/first/final.mdl clips/test1.wav) == 'ba c' ]]

  printf '%s\n' '|' c b a d >other.txt
  run -1 wav2letter fork runs/first/final.mdl --tokens other.txt
  [[ $output == *'the labels differ'* ]]
  run -0 wav2letter fork runs/first --tokens other.txt --drop_source_layers 1 --iter 3 --iter_unit updates --linseg 0 \
    --export_dir out
  [[ $output == *'after 0 epochs and 3 updates'* && $(letter-info out/model.mdl) == 'alphabet: asg: | c b a d <1> <2>'* ]]

  echo --saug_start_update=0 >>train.cfg
  run -1 wav2letter train --flagsfile=train.cfg
  [[ $output == *'--saug_start_update is not supported'*'train.cfg, line 24'* ]]
}

@test "the tutorial's network and flags take a step" {
  run -0 wav2letter train --flagsfile "$ROOT/egs/wav2letter/conf/tutorial.cfg" --train clips/dev.lst --iter 1
  expect_epochs 1 2
  # 8 (40 + 7 256) 256 weights and 8 256 biases, then 257 512 and 513 7.
  letter-info work/exp/wav2letter/final.mdl | grep -qx 'num-parameters: 3889159'
}

@test "a model of a numbered folder is forked to Common Voice's Twi, and exported without training" {
  need_shared
  mkdir numbered twi
  cp clips/train1.wav numbered/000000000.wav && echo 'ab c' >numbered/000000000.wrd
  printf '%s\n' 'V -1 1 NFEAT 0' 'C NFEAT 8 3 1 -1' R 'RO 2 0 3 1' 'L 8 NLABEL' >small.arch
  options=(--train numbered --arch small.arch --criterion ctc --lr 0.01 --iter 1 --runname tones)
  run -0 wav2letter "${options[@]}" --dry_run
  [[ $output == *'Plan: memory'* && ! -e work/exp/tones/final.mdl ]]
  wav2letter "${options[@]}"
  ln -s "$SHARED/corpora/common-voice-twi/clips" twi
  head -n 3 "$SHARED/corpora/common-voice-twi/train.tsv" >twi/train.tsv
  run -0 wav2letter fork work/exp/tones --train twi/train.tsv --drop_source_layers 1 --runname twi
  expect_epochs 1 2
  deepspeech --checkpoint_dir work/exp/twi --export_dir out
  [[ $(letter-info out/output_graph.mdl) == *' ɔ ɛ <blank>'* ]]
}

@test "AN4's three letter systems run to a score in one work folder" {
  need_shared
  mkdir -p an4/etc
  cp "$SHARED"/corpora/an4/etc/* an4/etc && chmod u+w an4/etc/*
  ln -s "$SHARED/corpora/an4/wav" an4/wav
  for part in train test; do awk 'NR % 60 == 0' "$SHARED/corpora/an4/etc/an4_$part.fileids" >an4/etc/an4_$part.fileids; done
  printf '%s\n' 'input name=input dim=NFEAT' 'conv-layer name=all dim=NLABEL kernel=3 activation=none' 'output name=output' >tiny
  for system in deepspeech wav2letter-ctc wav2letter-asg; do
    run -0 "$ROOT/egs/an4/run.sh" --corpus an4 --work work --nj 1 --system $system --held-out 1 --trainer.epochs 1 \
      --network tiny --num-jobs 2
    expect_epochs 1 14
    [[ $(tail -n 1 work/RESULTS) == '%WER '*" exp/$system/decode_test" ]]
  done
}
