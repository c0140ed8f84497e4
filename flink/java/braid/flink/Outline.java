package braid.flink;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * What Java knows of a plan.
 *
 * @param distribution the key that the plan is split by, or why there is none
 * @param isBounded whether all the inputs that braid reads itself are files that end
 */
record Outline(String fingerprint, int shards, boolean isSplit, String distribution,
    boolean isBounded, List<Input> inputs, List<Result> results) implements Serializable {
  record Column(String name, ColumnType type) implements Serializable {
    static Column read(ByteBuffer in) {
      return new Column(Wire.getText(in), ColumnType.valueOf(Wire.getText(in)));
    }
  }

  /** An input that a DataStream feeds. */
  record Input(String name, List<Column> columns) implements Serializable {
    static Input read(ByteBuffer in) {
      return new Input(Wire.getText(in), Wire.getList(in, Column::read));
    }
  }

  /** The path is empty for standard output, and the compression is empty if there is none. */
  record Result(String name, String path, String format, String compression, boolean appends,
      String header, List<Column> columns) implements Serializable {
    static Result read(ByteBuffer in) {
      return new Result(Wire.getText(in), Wire.getText(in), Wire.getText(in), Wire.getText(in),
          Wire.getFlag(in), Wire.getText(in), Wire.getList(in, Column::read));
    }
  }

  static Outline read(ByteBuffer in) {
    return new Outline(Wire.getText(in), in.getInt(), Wire.getFlag(in), Wire.getText(in),
        Wire.getFlag(in), Wire.getList(in, Input::read), Wire.getList(in, Result::read));
  }

  String whyNotSplit() {
    return "braid: note: the plan runs at parallelism 1: "
        + distribution.replaceFirst("^not split: ", "");
  }
}
