import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyFactory;
import java.security.Signature;
import java.security.spec.X509EncodedKeySpec;

/** Verifies with the JDK alone: Verify PUBLIC_KEY SIGNATURE FILE. See docs/firmware.md. */
public class Verify {
    public static void main(String[] args) throws Exception {
        if (args.length != 3) {
            System.err.println("usage: java Verify.java PUBLIC_KEY SIGNATURE FILE");
            System.exit(2);
        }
        var encoded = new X509EncodedKeySpec(Files.readAllBytes(Path.of(args[0])));
        var verifier = Signature.getInstance("HSS/LMS");
        verifier.initVerify(KeyFactory.getInstance("HSS/LMS").generatePublic(encoded));
        verifier.update(Files.readAllBytes(Path.of(args[2])));
        boolean isValid = verifier.verify(Files.readAllBytes(Path.of(args[1])));
        System.out.println(isValid ? "accepted" : "refused");
        System.exit(isValid ? 0 : 1);
    }
}
