# The letter-based systems of run.sh. conf/SYSTEM.xconfig is the network, and conf/SYSTEM.sh has the options of
# letter-init, of the augmentation, of the training and of the search.
# shellcheck shell=bash disable=SC2034,SC2154

. "$JEBENA_ROOT/egs/common/letters.sh"
# shellcheck source=/dev/null
. "$conf/$system.sh"

# prepare_letters DICTIONARY COUNT: the held-out speakers are never the scored ones, also with --dev true.
prepare_letters() {
  subset_data_dir.sh --speakers data/train "$2" data/held_out
  subset_data_dir.sh --invert --utt-list data/held_out/utt2spk data/train data/train_rest
  derive_alphabet data/local/letters/alphabet.txt train
  sed 's/[([:space:]].*//' "$1" | sort -u | replace data/local/letters/words.txt
}

train_set=train_rest dev_sets=(held_out) scored_sets=("$scored")
network=$(cd "$start" && absolute "${network:-$conf/$system.xconfig}")
init_inputs=(data/local/letters/alphabet.txt "$network")
init_options+=(--alphabet=data/local/letters/alphabet.txt --xconfig="$network")
feature_cache=exp/feature_cache
[[ $num_jobs =~ ^[1-9][0-9]*$ ]] || die "--num-jobs must be a positive number, not '$num_jobs'"
# Several jobs share a batch of 8, so that each takes the steps that one job would, at the same rate.
train_options+=(--num-jobs="$num_jobs" --batch-size=$(((8 + num_jobs - 1) / num_jobs))
  --job-rate-factor=1 --warmup-updates=$((200 * num_jobs)) --max-memory="$max_memory" --use-gpu="$use_gpu")
add_trainer_options "${more_train_options[@]}"

# Stages 2 to 9.
letter_system() {
  # The systems can share a work folder, since each has its own record of what is up to date.
  records+=/$system
  $list_stages || mkdir -p "$records"
  lm=$corpus/etc/an4.lm lexicon=data/local/letters/words.txt tune=true always_greedy=true
  run_stage 2 "held-out speakers, the alphabet and the words" --in data/train/{wav.scp,utt2spk,text} "$corpus/etc/an4.dic" \
    --out data/{held_out,train_rest} data/local/letters -- prepare_letters "$corpus/etc/an4.dic" "$held_out"
  letter_stages
}
