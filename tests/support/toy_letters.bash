# A made-up corpus for the letter trainer, in which each of the letters a, b and c is a tone.
# shellcheck shell=bash

# tone_data DIR COUNT SEED
tone_data() {
  local id text letters i
  mkdir -p "$1"
  awk -v count="$2" -v seed="$3" 'BEGIN {
    srand(seed)
    for (u = 0; u < count; u++) {
      printf "u%d-%02d ", seed, u
      for (n = 2 + u % 4; n > 0; n--) printf "%c", 97 + (letter = (letter + 1 + int(2 * rand())) % 3)
      print ""
    } }' >"$1/text"
  while read -r id text; do
    letters=()
    for ((i = 0; i < ${#text}; i++)); do letters+=("${text:i:1}.wav"); done
    sox "${letters[@]}" "$1/$id.wav"
    echo "$id $PWD/$1/$id.wav" >&3
    echo "$id $id"
  done <"$1/text" >"$1/utt2spk" 3>"$1/wav.scp"
}

# The folders train and dev, and the models ctc.mdl and asg.mdl, in the current folder.
make_toy_letters() {
  local tone
  for tone in a:400 b:1100 c:2500; do
    sox -R -n -r 16000 -b 16 "${tone%:*}.wav" synth 0.08 sine "${tone#*:}" gain -6
  done
  tone_data train 22 1
  tone_data dev 6 2
  printf '%s\n' a b c >tokens
  printf '%s\n' 'input name=input dim=NFEAT' \
    'conv-layer name=conv dim=16 kernel=3 stride=2 activation=relu dropout-proportion=0.1' \
    'lstm-layer name=lstm dim=12' 'dense-layer name=labels dim=NLABEL' 'output name=output' >xconfig
  toy_model ctc.mdl
  toy_model asg.mdl --criterion=asg --replabel=1
}

# toy_model FILE OPTION...
toy_model() {
  letter-init --print-args=false --tokens="$TOY/tokens" --xconfig="$TOY/xconfig" --features=wav2letter "${@:2}" "$1"
}

# Makes the folder `tricky`, like train, but one utterance comes through a command. At the Nth reading, that
# command does what `accident N WHAT` has asked: it fails, or sends a signal to the trainer that runs it.
make_tricky_data() {
  cp -r "$TOY/train" tricky
  sed -i '9s/ \(.*\)/ bash reader.sh \1 |/' tricky/wav.scp
  cat >reader.sh <<'EOF'
echo >>readings
read -r count what <accident
if (($(wc -l <readings) == count)); then
  [[ $what != fail ]] || exit 3
  trainer=$PPID
  while [[ $(</proc/$trainer/comm) != letter-train ]]; do trainer=$(cut -d' ' -f4 "/proc/$trainer/stat") || exit; done
  kill "-$what" "$trainer"
fi
cat "$1"
EOF
}

accident() { echo "$1 $2" >accident && : >readings; }
