package braid.flink;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * The head as a source: it reads the script's own inputs, in one task. The enumerator's state is
 * the split while no reader has it.
 */
final class HeadSource implements Source<Tuple2<Integer, byte[]>, HeadState, Optional<HeadState>> {
  private static final long serialVersionUID = 1L;

  private final Plan plan;
  private final int threads;

  /** With 0 threads, it parses on all the cores of its TaskManager. */
  HeadSource(Plan plan, int threads) {
    this.plan = plan;
    this.threads = threads;
  }

  @Override
  public Boundedness getBoundedness() {
    return plan.outline().isBounded() ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<Tuple2<Integer, byte[]>, HeadState> createReader(
      SourceReaderContext context) {
    return new HeadReader(
        plan, threads > 0 ? threads : Runtime.getRuntime().availableProcessors(), context);
  }

  @Override
  public SplitEnumerator<HeadState, Optional<HeadState>> createEnumerator(
      SplitEnumeratorContext<HeadState> context) {
    return new Enumerator(context, Optional.of(new HeadState(plan.saved(), null)));
  }

  @Override
  public SplitEnumerator<HeadState, Optional<HeadState>> restoreEnumerator(
      SplitEnumeratorContext<HeadState> context, Optional<HeadState> unassigned) {
    return new Enumerator(context, unassigned);
  }

  @Override
  public SimpleVersionedSerializer<HeadState> getSplitSerializer() {
    return new HeadState.Serializer();
  }

  @Override
  public SimpleVersionedSerializer<Optional<HeadState>> getEnumeratorCheckpointSerializer() {
    return new UnassignedSerializer();
  }

  private static final class Enumerator implements SplitEnumerator<HeadState, Optional<HeadState>> {
    private final SplitEnumeratorContext<HeadState> context;
    private Optional<HeadState> unassigned;

    Enumerator(SplitEnumeratorContext<HeadState> context, Optional<HeadState> unassigned) {
      this.context = context;
      this.unassigned = unassigned;
    }

    @Override
    public void addReader(int subtask) {
      unassigned.ifPresent(split -> context.assignSplit(split, subtask));
      unassigned = Optional.empty();
      context.signalNoMoreSplits(subtask);
    }

    @Override
    public void addSplitsBack(List<HeadState> splits, int subtask) {
      splits.forEach(split -> unassigned = Optional.of(split));
    }

    @Override
    public Optional<HeadState> snapshotState(long checkpoint) {
      return unassigned;
    }

    @Override
    public void start() {}

    @Override
    public void handleSplitRequest(int subtask, String host) {}

    @Override
    public void close() {}
  }

  /** The split's own bytes, or none. */
  private static final class UnassignedSerializer
      implements SimpleVersionedSerializer<Optional<HeadState>> {
    private final HeadState.Serializer splits = new HeadState.Serializer();

    @Override
    public int getVersion() {
      return splits.getVersion();
    }

    @Override
    public byte[] serialize(Optional<HeadState> unassigned) {
      return unassigned.map(splits::serialize).orElse(new byte[0]);
    }

    @Override
    public Optional<HeadState> deserialize(int version, byte[] bytes) throws IOException {
      return bytes.length == 0 ? Optional.empty() : Optional.of(splits.deserialize(version, bytes));
    }
  }
}
