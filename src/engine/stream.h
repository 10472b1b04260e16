// Runs a graph on one sequence that arrives in blocks, and gives what the whole sequence would.
//
// Each node keeps the frames that its readers will still need, and computes a frame once, as soon as the op's
// time map says that all it reads has come. If only every n-th frame of the output is wanted, a node likewise
// computes only every m-th of its own, with m as large as its readers allow.
#pragma once

#include "engine/engine.h"

namespace jebena {

class GraphStream {
 public:
  // False if some frame of "output" depends on the end of the sequence, or on another input than "input".
  // With `ivectors`, it may also read "ivector", which then has a row for each frame.
  static bool CanFollow(const Graph& graph, bool ivectors = false);

  // Gives an output for every `time_step` frames of the input, or with 0 all that the graph has.
  // With `first_real_time`, the input before it only fills a place, and a recurrence begins with the first
  // frame that depends neither on that nor on padding.
  static constexpr int kAllReal = -1;
  GraphStream(Engine& engine, int time_step, int first_real_time = kAllReal);

  // The output frames that have become known. These matrices are on the host.
  Matrix Feed(ConstMatrixView input, bool ends, ConstMatrixView ivectors = {});

 private:
  // The frames of a node: those at the times phase, phase + step, ..., as far as they are known.
  struct Track {
    // How many of its frames lie before that time.
    int Before(int time) const { return std::max(time - phase + step - 1, 0) / step; }
    MatrixView At(int time, int count, int reader_step) const;

    int step = 0, phase = 0;
    int known = 0;   // The time up to which it is computed.
    int needed = 0;  // The earliest time that will be read again.
    int first = 0;   // The frame in the first row.
    int start = 0;   // The time at which a recurrence begins anew.
    DeviceMatrix rows, spare;
    DeviceMatrix last_kept;  // Of an op that carries a state.
  };
  // What a pass of an op reads and writes, in times. It may write some frames before and after the new ones.
  struct Span {
    int input_begin, input_end, output_begin, output_frames;
  };

  void Demand(int node, int step, int time);
  MatrixView Extend(int node, int end);
  int Knowable(const Graph::Node& node, bool ends) const;
  int GivenFrames(int node, int begin) const;
  Span SpanOf(int node, int begin, int end) const;
  void Compute(int node, int end);
  void LinkTerm(const Graph::Term& term, int reader, int begin, int end, Pass& pass,
                std::vector<Link>& links) const;
  void NoteNeeds();
  void Load(int node, ConstMatrixView frames);

  Engine& engine_;
  Device& device_;
  Graph graph_;
  std::vector<Track> tracks_;  // By node.
  int output_step_, output_time_ = 0;
  DeviceMatrix ones_, kept_, temporary_, window_;
  std::vector<DeviceMatrix> gathered_;
};

}  // namespace jebena
