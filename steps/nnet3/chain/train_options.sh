# The options of train.sh, which have the names and defaults of Kaldi's train.py. Sourced with its arguments.
# shellcheck shell=bash disable=SC2034

usage="Usage: train.sh [options] --feat-dir DIR --tree-dir DIR --lat-dir DIR --dir DIR
Trains the network of DIR/configs and writes DIR/final.mdl.
  --stage N        Start from here: -6 phone LM, -5 denominator, -4 input network, -3 examples, -2 LDA,
                   -1 first model, or an iteration from 0. By default, from where an earlier run stopped.
  --exit-stage N   Stop before this iteration
  --cmd CMD        What runs the jobs (run.pl)
  --use-gpu WISH   true, false, optional or wait (optional)
  --trainer.workers WISH  Whether one process on each device runs all jobs: true, false or auto, for run.pl with a GPU (auto)
  --max-memory N   For each job, such as 700M; the model is the same (what is free)
  --flat-start true  Train on whole utterances; --tree-dir is from prepare_flat_start.sh, and --lat-dir is left out
  --trainer.input-model FILE  Go on from this network, and not from DIR/configs
  --dry-run        Show the plan of memory, disk and time, and stop
The other options are in docs/training.md."
feat_dir=
tree_dir=
lat_dir=
dir=
cmd=run.pl
stage=
exit_stage=
use_gpu=optional
max_memory=
trainer_workers=auto
dry_run=false
flat_start=false

feat_cmvn_opts=
feat_online_ivector_dir=

egs_dir=
egs_cmd=
egs_nj=4
egs_opts=
egs_chunk_width=
egs_chunk_left_context=0
egs_chunk_right_context=0
egs_chunk_left_context_initial=-1
egs_chunk_right_context_final=-1
egs_stage=0 # Has no effect: making the examples again gives the same ones.

chain_lm_opts=
chain_l2_regularize=0.0
chain_xent_regularize=0.0
chain_leaky_hmm_coefficient=0.00001
chain_apply_deriv_weights=true
chain_left_tolerance=5
chain_right_tolerance=5
chain_frame_subsampling_factor=3
chain_alignment_subsampling_factor=3

trainer_srand=0
trainer_input_model=
trainer_optimizer=natural-gradient
trainer_precision=
trainer_single_job=false
trainer_num_epochs=10.0
trainer_frames_per_iter=800000
trainer_num_chunk_per_minibatch=
trainer_shuffle_buffer_size=5000
trainer_max_param_change=2.0
trainer_dropout_schedule=
trainer_add_option=
trainer_lda_max_lda_jobs=10
trainer_diagnostics_period=0
trainer_least_update_share=0.05
trainer_optimization_num_jobs_initial=1
trainer_optimization_num_jobs_final=8
trainer_optimization_initial_effective_lrate=0.0002
trainer_optimization_final_effective_lrate=0.00002
trainer_optimization_momentum=0.0
trainer_optimization_backstitch_training_scale=0.0
trainer_optimization_backstitch_training_interval=1
trainer_optimization_proportional_shrink=0.0
trainer_optimization_max_models_combine=20
trainer_optimization_max_objective_evaluations=30
trainer_optimization_do_final_combination=true

cleanup=true
cleanup_remove_egs=true
cleanup_preserve_model_interval=100
reporting_email=

# Unlike any other option, --trainer.add-option adds up when it is repeated.
repeated=() previous=
for word; do
  if [[ $previous == --trainer.add-option ]]; then repeated+=("$word"); fi
  if [[ $word == --trainer.add-option=* ]]; then repeated+=("${word#*=}"); fi
  previous=$word
done
. parse_options.sh
if ((${#repeated[@]} > 1)); then trainer_add_option=${repeated[*]}; fi
if $flat_start && [[ -n $tree_dir ]]; then
  [[ -f $tree_dir/typical_lengths ]] || die "--flat-start needs a --tree-dir made by prepare_flat_start.sh"
  [[ -z $lat_dir$egs_chunk_width ]] || die "--flat-start takes neither --lat-dir nor --egs.chunk-width"
  lat_dir=$tree_dir egs_chunk_width=$(<"$tree_dir/typical_lengths")
fi
[[ $# == 0 && -n $feat_dir && -n $tree_dir && -n $lat_dir && -n $dir ]] || die "$usage"
[[ -z $reporting_email ]] || die "--reporting.email is not supported"
[[ $egs_chunk_left_context,$egs_chunk_right_context =~ ^[0-9]+,[0-9]+$ ]] ||
  die "--egs.chunk-left-context and --egs.chunk-right-context take numbers of frames"
((egs_chunk_left_context_initial <= 0 && egs_chunk_right_context_final <= 0)) ||
  die "--egs.chunk-left-context-initial and --egs.chunk-right-context-final are not supported; the ends are repeated"
extra_context=$((egs_chunk_left_context + egs_chunk_right_context))
[[ $stage =~ ^(-?[1-9][0-9]*|0)?$ ]] || die "--stage takes an integer, not '$stage'"
[[ $exit_stage =~ ^[0-9]*$ ]] || die "--exit-stage takes an iteration, not '$exit_stage'"
((cleanup_preserve_model_interval > 0 && trainer_lda_max_lda_jobs > 0)) ||
  die "--cleanup.preserve-model-interval and --trainer.lda.max-lda-jobs must be positive"
((trainer_diagnostics_period >= 0)) || die "--trainer.diagnostics-period must not be negative"
backstitch=true
if awk -v scale="$trainer_optimization_backstitch_training_scale" 'BEGIN { exit scale != 0 }'; then backstitch=false; fi
! $backstitch || awk -v momentum="$trainer_optimization_momentum" 'BEGIN { exit momentum != 0 }' ||
  die "--trainer.optimization.backstitch-training-scale and .momentum do not go together; set one of them to 0"
((trainer_optimization_backstitch_training_interval > 0)) ||
  die "--trainer.optimization.backstitch-training-interval must be positive"
: "${egs_chunk_width:=20}" "${trainer_num_chunk_per_minibatch:=128}"
read -r -a lm_options <<<"$chain_lm_opts"
read -r -a added_options <<<"$trainer_add_option"
read -r -a egs_options <<<"$egs_opts"
own_egs=false
if [[ -z $egs_dir ]]; then own_egs=true egs_dir=$dir/egs; fi
[[ $trainer_precision =~ ^(|auto|fp32|bf16)$ ]] || die "--trainer.precision takes auto, fp32 or bf16, not '$trainer_precision'"
device_options=(${max_memory:+"--max-memory=$max_memory"} ${trainer_precision:+"--precision=$trainer_precision"})
objective_options=(--l2-regularize="$chain_l2_regularize" --leaky-hmm-coefficient="$chain_leaky_hmm_coefficient")
schedule_options=(
  --num-epochs="$trainer_num_epochs" --frame-subsampling-factor="$chain_frame_subsampling_factor"
  --num-jobs-initial="$trainer_optimization_num_jobs_initial" --num-jobs-final="$trainer_optimization_num_jobs_final"
  --initial-effective-lrate="$trainer_optimization_initial_effective_lrate"
  --final-effective-lrate="$trainer_optimization_final_effective_lrate"
  --proportional-shrink="$trainer_optimization_proportional_shrink" --max-param-change="$trainer_max_param_change"
  --minibatch-size="$trainer_num_chunk_per_minibatch" --single-job="$trainer_single_job"
  --max-models-combine="$trainer_optimization_max_models_combine" --dropout-schedule="$trainer_dropout_schedule"
  --backstitch-training-scale="$trainer_optimization_backstitch_training_scale"
)

[[ $trainer_workers =~ ^(auto|true|false)$ ]] || die "--trainer.workers takes true, false or auto, not '$trainer_workers'"
[[ $trainer_workers != true || $cmd == *run.pl* ]] || die "--trainer.workers true is for run.pl; on a cluster each job is a process"
gpu_request=(--gpu 1)
case ${use_gpu,,} in
  true | yes) use_gpu=yes ;;
  false | no) use_gpu=no gpu_request=() ;;
  optional | wait) use_gpu=${use_gpu,,} ;;
  *) die "--use-gpu takes true, false, optional or wait, not '$use_gpu'" ;;
esac
