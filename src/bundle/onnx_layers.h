// The components as ONNX operators, as they act in inference.
#pragma once

#include "bundle/onnx_graph.h"
#include "nnet/component.h"

namespace jebena {

// `x` and the result are [batch, frames, dim]. An affine component takes its offsets side by side. Throws if
// the type cannot be written.
OnnxGraph::Value ApplyInOnnx(OnnxGraph& graph, const Component& component, const OnnxGraph::Value& x);

// Part of an axis, as in Python.
OnnxGraph::Value SliceInOnnx(OnnxGraph& graph, const OnnxGraph::Value& x, int axis, int64_t begin,
                             int64_t end, int step = 1);
// A scalar.
OnnxGraph::Value FramesInOnnx(OnnxGraph& graph, const OnnxGraph::Value& x);

}  // namespace jebena
