# A made-up corpus in LibriSpeech's layout, whose every phone is a pair of tones in noise.
# shellcheck shell=bash

# Fourteen phones, since LDA needs more states than its 40 dimensions.
TOY_WORDS=(BAD CHEF GIL JAM KEN DIG LAB MICH)

# toy_chapter SUBSET READER UTTERANCES FORMAT
toy_chapter() {
  local folder=LibriSpeech/$1/$2/7 n id text sounds word w i
  mkdir -p "$folder"
  RANDOM=$2
  for ((n = 10; n < 10 + $3; n++)); do
    id=$2-7-00$n text='' sounds=(tones/pause.wav)
    for ((w = 0; w < 5; w++)); do
      word=${TOY_WORDS[RANDOM % ${#TOY_WORDS[@]}]} text+=" $word"
      for ((i = 0; i < ${#word}; i++)); do sounds+=("tones/${word:i:1}$((RANDOM % 2)).wav"); done
      if ((RANDOM % 2 || w == 4)); then sounds+=(tones/pause.wav); fi
    done
    sox -R "${sounds[@]}" "$folder/$id.$4" speed "$((88 + RANDOM % 25))e-2" rate 16000
    echo "$id$text" >>"$folder/$2-7.trans.txt"
  done
}

# make_toy_librispeech TRAIN_SUBSET TEST_SUBSET: LibriSpeech/, lexicon.txt, and the LMs 1.arpa and 2.arpa of those orders.
make_toy_librispeech() {
  local pitches=(300 600 1100 1900 3200 5400) low=0 high=0 phone tones reader word order
  mkdir tones
  sox -R -r 16000 -n -b 16 tones/pause.wav synth 0.2 whitenoise vol 0.01
  for phone in {A..N}; do
    if ((++high == 6)); then high=$((++low + 1)); fi
    tones=(sine "${pitches[low]}" sine "${pitches[high]}" whitenoise remix)
    sox -R -r 16000 -n -b 16 "tones/${phone}0.wav" synth 0.1 "${tones[@]}" 1v0.2,2v0.1,3v0.02
    sox -R -r 16000 -n -b 16 "tones/${phone}1.wav" synth 0.15 "${tones[@]}" 1v0.1,2v0.1,3v0.02
  done
  for reader in 1 2 3; do toy_chapter "$1" $reader 12 flac; done
  toy_chapter "$1" 4 12 ogg
  toy_chapter "$2" 5 5 flac
  for word in "${TOY_WORDS[@]}"; do echo "${word,,} $(sed 's/./& /g; s/A/A1/' <<<"$word")"; done >lexicon.txt
  cut -d ' ' -f 2- LibriSpeech/"$1"/*/*/*.trans.txt >sentences
  for order in 1 2; do estimate-ngram --order=$order sentences $order.arpa; done
}
