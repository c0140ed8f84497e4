// A braid script inside a Flink job. The two streams could come from any of Flink's connectors.
//
//   jars="PREFIX/lib/braid/braid-flink.jar:$FLINK_HOME/lib/*"
//   java -cp "$jars" samples/flink/UnpaidOrders.java

import braid.flink.BraidQuery;
import java.time.Duration;
import java.time.Instant;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.ParameterTool;

public final class UnpaidOrders {
  private static final String SCRIPT =
      String.join("\n", "CREATE INPUT STREAM orders (ts TIMESTAMP, id BIGINT);",
          "CREATE INPUT STREAM payments (ts TIMESTAMP, id BIGINT);",
          "SELECT o.id FROM orders o WHERE NOT EXISTS (SELECT * FROM payments p",
          "  WHERE p.id = o.id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL 1 HOUR);");

  private UnpaidOrders() {}

  public static void main(String[] arguments) throws Exception {
    var settings = ParameterTool.fromArgs(arguments).getConfiguration();
    var flink = StreamExecutionEnvironment.getExecutionEnvironment(settings);
    DataStream<Row> orders = stream(flink, at("09:00", 1), at("09:10", 2), at("09:08", 3));
    DataStream<Row> payments = stream(flink, at("09:20", 1), at("09:30", 3), at("11:00", 2));

    DataStream<Row> unpaid =
        BraidQuery.of(SCRIPT).input("orders", orders).input("payments", payments).result();

    unpaid.executeAndCollect().forEachRemaining(
        row -> System.out.println("order " + row.getField("id") + " was not paid in time"));
  }

  private static Row at(String time, long id) {
    return Row.of(Instant.parse("2025-03-01T" + time + ":00Z"), id);
  }

  private static DataStream<Row> stream(StreamExecutionEnvironment flink, Row... rows) {
    return flink
        .fromData(Types.ROW_NAMED(new String[] {"ts", "id"}, Types.INSTANT, Types.LONG), rows)
        .assignTimestampsAndWatermarks(
            WatermarkStrategy.<Row>forBoundedOutOfOrderness(Duration.ofMinutes(5))
                .withTimestampAssigner((row, none) -> row.<Instant>getFieldAs(0).toEpochMilli()));
  }
}
