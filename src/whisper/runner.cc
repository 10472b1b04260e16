#include "whisper/runner.h"

#include "feat/whisper_mel.h"

namespace jebena {

WhisperRunner::WhisperRunner(Device& device, const WhisperSetup& setup, Network network)
    : device_(device),
      setup_(setup),
      encoder_(std::move(network)),
      decoder_(std::exchange(encoder_.components.back().parameters, {})) {
  const TextDecoder& sizes = setup.decoder;
  const int frames = setup.encoder.most_frames;
  for (int block = 0; block < sizes.blocks; ++block) {
    text_.emplace_back(device, sizes.positions, sizes.dim, sizes.heads);
    audio_.emplace_back(device, frames, sizes.dim, sizes.heads).frames = frames;
  }
  listener_.emplace(device, ListeningGraph());
  stepper_.emplace(device, StepGraph());
}

// The encoder, and from its output each block's keys and values.
Graph WhisperRunner::ListeningGraph() {
  encoder_.nodes[encoder_.NodeIndex("output")].input = encoder_.nodes[encoder_.NodeIndex("decoder")].input;
  Graph graph = encoder_.Compile();
  const Tensor encoded(graph, graph.OutputNode("output"));
  graph.outputs.clear();
  for (int block = 0; block < setup_.decoder.blocks; ++block) {
    const auto [keys, values] = TextDecoder::OfAudio(Scope(decoder_, nullptr), block, encoded);
    graph.Output(fmt::format("keys{}", block), keys);
    graph.Output(fmt::format("values{}", block), values);
  }
  return graph;
}

Graph WhisperRunner::StepGraph() {
  Graph graph;
  const TextDecoder& decoder = setup_.decoder;
  const Scope scope(decoder_, nullptr);
  const Tensor token = decoder.EmbedTokens(scope, graph.Input("token", 1, Graph::kIndices));
  const Tensor position = Embed(graph.Input("position", 1, Graph::kIndices), decoder.Positions(scope));
  graph.Output("output",
               decoder.Scores(scope, token + position, [&](int block, const std::vector<Tensor>& own) {
                 return Recall(own, (own.size() > 1 ? text_ : audio_)[block]);
               }));
  return graph;
}

void WhisperRunner::Listen(std::vector<float> signal) {
  JEBENA_CHECK(std::ssize(signal) <= setup_.window_samples());
  signal.resize(setup_.window_samples());
  const Matrix features = WhisperFeatures(WhisperSpectrogram(signal), setup_.encoder.mel_filters);
  Request request = WholeSequences(Mode::kInference, {features.rows()});
  request.outputs.clear();
  for (const Graph::Port& output : listener_->graph().outputs) request.outputs.push_back(output.name);
  Computation& computation = listener_->Prepare(request);
  const ConstMatrixView input = features;
  computation.SetSequences(0, {&input, 1});
  computation.Forward();
  for (int output = 0; const AttentionMemory& memory : audio_) {
    for (const DeviceMatrix* target : {&memory.keys, &memory.values})
      device_.Add(1, computation.Output(output++), 0, target->view());
  }
}

std::vector<float> WhisperRunner::Step(int token, int position) {
  for (AttentionMemory& memory : text_) memory.frames = position;
  Computation& computation = stepper_->Prepare(WholeSequences(Mode::kInference, {1}));
  for (const int input : {0, 1})
    computation.Indices(input)[0] = computation.plan().inputs[input].name == "token" ? token : position;
  computation.Forward();
  const Matrix scores = computation.Fetch(0);
  device_.Synchronize();
  return {scores.values().begin(), scores.values().end()};
}

Matrix WhisperRunner::Attention() const {
  Matrix rows(static_cast<int>(setup_.alignment_heads.size()), setup_.encoder.most_frames);
  for (int row = 0; const auto& [block, head] : setup_.alignment_heads)
    device_.Download(audio_[block].weights.view().Rows(head, 1), rows.Rows(row++, 1));
  device_.Synchronize();
  return rows;
}

}  // namespace jebena
