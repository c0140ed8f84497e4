#pragma once

// All that a program needs to embed braid; see docs/embedding.md.

#include "braid/dataflow.hpp"
#include "braid/engine.hpp"
#include "braid/session.hpp"
