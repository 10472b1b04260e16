# How train.sh knows where it stopped. Beside the models it keeps
#   settings     a line for each option and input that the model depends on
#   progress     the next stage
#   unfinished   the --stage of a run that has not reached its end
# Every stage writes its files whole or not at all, so one that was cut short is simply run again.
# shellcheck shell=bash disable=SC2154

current_settings() {
  local name file
  echo "format 1"
  for name in $(compgen -v | grep -E '^(feat_cmvn|egs_(opts|chunk_width)$|chain_|trainer_)' | sort); do
    if [[ $name == *_backstitch_* ]] && ! $backstitch; then continue; fi
    [[ $name == trainer_@(diagnostics_period|least_update_share) ]] || echo "$name ${!name}"
  done
  if $own_egs && $flat_start; then
    echo "transcripts with checksum $(cksum <"$lat_dir/split/text.int" | cut -d ' ' -f 1)"
  elif $own_egs; then
    echo "lattices with checksum $(cat "$lat_dir"/lat.*.gz | cksum | cut -d ' ' -f 1)"
  else
    echo "egs_dir $(absolute "$egs_dir")"
  fi
  for file in "tree $tree_dir/tree" "network $configs/final.config" "lattice_model $lat_dir/final.mdl"; do
    echo "${file%% *} with checksum $(cksum <"${file#* }" | cut -d ' ' -f 1)"
  done
  echo "features with checksum $(unmoved "$feat_dir/feats.scp" | cksum | cut -d ' ' -f 1)"
  if [[ -n $feat_online_ivector_dir ]]; then
    echo "feature_ivectors with checksum $({ unmoved "$feat_online_ivector_dir"/{ivector_online.scp,final.ie.id} || true; } 2>/dev/null |
      cksum | cut -d ' ' -f 1)"
  fi
  if [[ -f $feat_dir/feature_settings ]]; then sed 's/^--/feature_/; s/=/ /' "$feat_dir/feature_settings"; fi
}

# Sets $stage. Without --stage a training goes on where it stopped, and nothing may have changed. With one the
# options may, but not what the stages before it have used.
choose_stage() {
  local changes='' binding
  if [[ -f $dir/settings ]]; then changes=$(setting_changes "$dir/settings" <(current_settings)); fi
  # Scripts often give a --stage every time. If a run with this very one was cut short, this is its second try.
  if [[ -z $changes && -f $dir/progress && -f $dir/unfinished && $(<"$dir/unfinished") == "$stage" ]]; then stage=; fi
  if [[ -z $stage && -f $dir/settings && -f $dir/progress ]]; then
    [[ -z $changes ]] || die "$dir holds a training with other settings:
$changes
Give the same ones to go on, another --dir, or --stage -6 to train over it"
    stage=$(<"$dir/progress")
    [[ $stage =~ ^-?[0-9]+$ ]] || die "$dir/progress should hold the number of a stage; remove it, or give --stage"
    say "going on from stage $stage"
    return
  fi
  : "${stage:=-6}"
  binding=$(grep -E '^  (tree|chain_lm_opts|chain_frame_subsampling_factor):' <<<"$changes") || true
  if ((stage > -3)); then binding+=$'\n'$(grep -E '^  (feature_|feat_cmvn)' <<<"$changes") || true; fi
  if ((stage > -1)); then binding+=$'\n'$(grep -E '^  network:' <<<"$changes") || true; fi
  if ((stage > -6)) && [[ -n ${binding//$'\n'/} ]]; then
    die "--stage $stage would use files that were made with other settings:
$(grep . <<<"$binding")
Give the same ones, or --stage -6 to train afresh"
  fi
  if ((stage > -6)) && [[ -n $changes ]]; then say "these changes apply from stage $stage on:"$'\n'"$changes"; fi
  rm -f "$dir"/{progress,*.raw.checkpoint,[0-9]*.raw}
  current_settings | replace "$dir/settings"
  echo "$stage" | replace "$dir/unfinished"
  echo "$stage" | replace "$dir/progress"
}

# at_stage NUMBER COMMAND...: runs it unless $stage is later.
at_stage() {
  ((stage <= $1)) || return 0
  "${@:2}"
  echo $(($1 + 1)) | replace "$dir/progress"
}
