package braid.flink;

import java.util.List;

/** A description that the engine has loaded, and the head or the bodies that run it. */
final class Work implements AutoCloseable {
  private final byte[] description;
  private long address;

  Work(byte[] description, List<Plugin> plugins, int threads, boolean takesRejected) {
    Wire paths = new Wire();
    NativeFiles.load(plugins).forEach(paths::putText);
    this.description = description;
    address = Native.planning(() -> Native.open(description, threads, paths.take(), takesRejected));
  }

  byte[] description() { return description; }

  long address() {
    if (address == 0) {
      throw new IllegalStateException("braid's task is closed");
    }
    return address;
  }

  Outline outline() { return Outline.read(Wire.reader(Native.outline(address()))); }

  @Override
  public void close() {
    long open = address;
    address = 0;
    if (open != 0) {
      Native.close(open);
    }
  }
}
