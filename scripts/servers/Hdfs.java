import java.io.File;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;

/**
 * HDFS on loopback, with two name nodes of which the second is active, so that clients must fail
 * over. It runs until its standard input closes.
 *
 * <p>Arguments: a working directory, then pairs of an HDFS path and a local directory to put there.
 * The working directory gets {@code conf/}, and at last {@code ready} with the active node's URL.
 */
public class Hdfs {
    private static final String SERVICE = "testcluster";

    public static void main(String[] arguments) throws Exception {
        File home = new File(arguments[0]);
        Configuration server = new Configuration();
        server.setBoolean("dfs.ha.allow.stale.reads", false);
        server.setInt("dfs.replication", 1);
        server.setInt("dfs.namenode.fs-limits.min-block-size", 0);
        MiniDFSCluster cluster =
                new MiniDFSCluster.Builder(server, new File(home, "data"))
                        .nnTopology(MiniDFSNNTopology.simpleHATopology())
                        .numDataNodes(1)
                        .build();
        cluster.transitionToActive(1);
        cluster.waitActive();

        FileSystem files = cluster.getFileSystem(1);
        for (int at = 1; at < arguments.length; at += 2) {
            put(files, new File(arguments[at + 1]), new Path(arguments[at]));
        }
        writeClientConfiguration(cluster, new File(home, "conf"));
        Files.writeString(Paths.get(home.getPath(), "ready"), "hdfs://" + address(cluster, 1) + "\n");

        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }

    /** Small files get small HDFS blocks, so that reads cross their borders. */
    private static void put(FileSystem files, File from, Path to) throws Exception {
        if (from.isDirectory()) {
            for (File child : from.listFiles()) {
                put(files, child, new Path(to, child.getName()));
            }
            return;
        }
        long blockSize = from.length() < (256 << 10) ? 64 << 10 : 128 << 20;
        try (OutputStream out = files.create(to, true, 1 << 16, (short) 1, blockSize)) {
            Files.copy(from.toPath(), out);
        }
    }

    private static void writeClientConfiguration(MiniDFSCluster cluster, File directory)
            throws Exception {
        Configuration core = new Configuration(false);
        core.set("fs.defaultFS", "hdfs://" + SERVICE);
        Configuration hdfs = new Configuration(false);
        hdfs.set("dfs.replication", "1");
        hdfs.set("dfs.nameservices", SERVICE);
        hdfs.set("dfs.ha.namenodes." + SERVICE, "nn0,nn1");
        hdfs.set("dfs.namenode.rpc-address." + SERVICE + ".nn0", address(cluster, 0));
        hdfs.set("dfs.namenode.rpc-address." + SERVICE + ".nn1", address(cluster, 1));
        hdfs.set(
                "dfs.client.failover.proxy.provider." + SERVICE,
                "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider");

        directory.mkdirs();
        try (OutputStream coreFile = new FileOutputStream(new File(directory, "core-site.xml"));
                OutputStream hdfsFile = new FileOutputStream(new File(directory, "hdfs-site.xml"))) {
            core.writeXml(coreFile);
            hdfs.writeXml(hdfsFile);
        }
    }

    private static String address(MiniDFSCluster cluster, int nameNode) {
        return "127.0.0.1:" + cluster.getNameNodePort(nameNode);
    }
}
