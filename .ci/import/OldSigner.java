import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.Base64;
import org.bouncycastle.crypto.Signer;
import org.bouncycastle.crypto.params.*;
import org.bouncycastle.crypto.signers.*;
import org.bouncycastle.crypto.util.*;

/** Makes keys with Bouncy Castle and signs with them. Each gets a folder, as fresh_keys.py describes it. */
public class OldSigner {
    static final SecureRandom RANDOM = new SecureRandom();

    public static void main(String[] args) throws Exception {
        Path root = Path.of(args[0]);

        Path dir = root.resolve("two-levels");
        HSSPrivateKeyParameters key = hss(level(0, 4), level(0, 3));
        sign(dir, "old", new HSSSigner(), key, 37);
        save(dir, key.getEncoded(), key.getPublicKey().getEncoded());

        dir = root.resolve("three-levels-as-pem");
        key = hss(level(3, 3), level(3, 2), level(3, 3));
        sign(dir, "old", new HSSSigner(), key, 37);
        save(dir, pem(key), SubjectPublicKeyInfoFactory.createSubjectPublicKeyInfo(key.getPublicKey()).getEncoded());

        // The shard has the indices 10..140, and the key that it came from signs on from there.
        dir = root.resolve("shard");
        key = hss(level(0, 3), level(0, 3));
        sign(dir, "other-before", new HSSSigner(), key, 10);
        HSSPrivateKeyParameters shard = key.extractKeyShard(130);
        sign(dir, "old", new HSSSigner(), shard, 27);
        sign(dir, "other-after", new HSSSigner(), key, 40);
        save(dir, shard.getEncoded(), key.getPublicKey().getEncoded());

        dir = root.resolve("lms-shard");
        LMSPrivateKeyParameters tree = LMSPrivateKeyParameters.generate(level(1, 3), RANDOM);
        LMSPrivateKeyParameters treeShard = tree.extractKeyShard(20);
        sign(dir, "old", new LMSSigner(), treeShard, 7);
        sign(dir, "other", new LMSSigner(), tree, 12);
        save(dir, treeShard.getEncoded(), tree.getPublicKey().getEncoded());

        dir = root.resolve("lms-as-der");
        tree = LMSPrivateKeyParameters.generate(level(2, 3), RANDOM);
        sign(dir, "old", new LMSSigner(), tree, 7);
        save(dir, PrivateKeyInfoFactory.createPrivateKeyInfo(tree).getEncoded(), tree.getPublicKey().getEncoded());
    }

    /** A level of height 5, with the LM-OTS type of that number within the four of the hash. */
    static LMSParameters level(int hash, int ots) {
        return LMSParameters.create(
            LMSigParameters.getParametersForType(5 * hash + 5), LMOtsParameters.getParametersForType(4 * hash + ots));
    }

    static HSSPrivateKeyParameters hss(LMSParameters... levels) {
        return HSSPrivateKeyParameters.generate(new HSSKeyGenerationParameters(levels, RANDOM));
    }

    static void sign(Path dir, String name, Signer signer, AsymmetricKeyParameter key, int count) throws Exception {
        Files.createDirectories(dir.resolve("signed"));
        for (int number = 0; number < count; number++) {
            String file = "%s-%03d".formatted(name, number);
            byte[] message = file.getBytes();
            signer.init(true, key);
            signer.update(message, 0, message.length);
            Files.write(dir.resolve("signed/" + file), message);
            Files.write(dir.resolve("signed/" + file + ".sig"), signer.generateSignature());
        }
    }

    static byte[] pem(AsymmetricKeyParameter key) throws Exception {
        String body = Base64.getMimeEncoder().encodeToString(PrivateKeyInfoFactory.createPrivateKeyInfo(key).getEncoded());
        return ("-----BEGIN PRIVATE KEY-----\n" + body + "\n-----END PRIVATE KEY-----\n").getBytes();
    }

    static void save(Path dir, byte[] privateKey, byte[] publicKey) throws Exception {
        Files.write(dir.resolve("private"), privateKey);
        Files.write(dir.resolve("public"), publicKey);
    }
}
