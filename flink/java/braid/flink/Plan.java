package braid.flink;

import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A script that is planned once, on the client, with all that a task needs to run it. */
record Plan(byte[] description, List<Plugin> plugins, boolean takesRejected, Outline outline)
    implements Serializable {
  static Plan of(
      Request request, List<Plugin> given, boolean takesRejected, Consumer<String> onMessage) {
    List<Plugin> all = new ArrayList<>(Plugin.ofEnvironment());
    all.addAll(given);
    List<Plugin> plugins = NativeFiles.withoutBundled(all);
    byte[] encoded = request.encode(NativeFiles.load(plugins));
    Native.Receiver messages =
        (kind, index, text) -> onMessage.accept(new String(text, StandardCharsets.UTF_8));
    byte[] description = Native.planning(() -> Native.describe(encoded, messages));
    try (Work work = new Work(description, plugins, 1, takesRejected)) {
      return new Plan(description, plugins, takesRejected, work.outline());
    }
  }

  /**
   * Loads the description that is in a task's state, or this plan's if the task has none. A job
   * that goes on thus keeps its first plan, with its inferred types and its CURRENT_TIMESTAMP().
   */
  Work open(byte[] savedDescription, int threads) {
    Work work = new Work(
        savedDescription == null ? description : savedDescription, plugins, threads, takesRejected);
    if (!outline.fits(work.outline())) {
      work.close();
      throw BraidException.refusal(
          "the saved job has another script, or other variables, shards, columns or formats",
          "go on with those that it was started with, or start afresh without its saved state");
    }
    return work;
  }
}
