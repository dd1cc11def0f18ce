import java.io.ByteArrayInputStream;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.*;
import java.security.cert.*;
import java.security.spec.ECGenParameterSpec;
import java.util.*;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.*;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.operator.ContentSigner;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.pkcs.jcajce.JcaPKCS10CertificationRequestBuilder;

/**
 * The path validators of the JDK and of Bouncy Castle judge chains from `certificate issue`.
 *
 * The JDK goes first, while Bouncy Castle is not among the providers, so that it cannot borrow an algorithm.
 */
public class Chains {
    static final Provider BOUNCY_CASTLE = new BouncyCastleProvider();
    static final String HSS = "HSS_SHA256_M32_H5_W4";
    static final long DAY = 86_400_000;
    static final List<Case> CASES = new ArrayList<>();
    static String binary;
    static Path dir;

    /** The files of a chain, from its end up to its root, and whether it is valid some days from now. */
    record Case(boolean valid, int days, boolean forJdk, List<String> files) {}

    /** A key that the JDK makes, and the algorithm that it signs with. */
    record Party(String name, KeyPair pair, String algorithm) {
        static Party make(String name, String kind, String algorithm) throws Exception {
            var generator = KeyPairGenerator.getInstance(kind);
            if (kind.equals("EC")) generator.initialize(new ECGenParameterSpec(name));
            if (kind.equals("RSA")) generator.initialize(2048);
            var party = new Party(name, generator.generateKeyPair(), algorithm);
            write(name + ".der", party.pair.getPublic().getEncoded());
            return party;
        }

        ContentSigner signer() throws Exception {
            return new JcaContentSignerBuilder(algorithm).setProvider(BOUNCY_CASTLE).build(
                KeyFactory.getInstance(pair.getPrivate().getAlgorithm(), BOUNCY_CASTLE).generatePrivate(
                    new java.security.spec.PKCS8EncodedKeySpec(pair.getPrivate().getEncoded())));
        }

        /** Certifies the key in the file `key` for 100 days. */
        void certify(X500Name own, String subject, String key, String output, Extension... extensions) throws Exception {
            long now = System.currentTimeMillis();
            var builder = new X509v3CertificateBuilder(own, new BigInteger(64, new SecureRandom()), new Date(now - DAY),
                new Date(now + 100 * DAY), new X500Name(subject), SubjectPublicKeyInfo.getInstance(read(key)));
            for (Extension extension : extensions) builder.addExtension(extension);
            write(output, builder.build(signer()).getEncoded());
        }
    }

    public static void main(String[] args) throws Exception {
        binary = args[0];
        dir = Files.createTempDirectory(Path.of(args[1]), "chains");
        List<Party> parties = List.of(
            Party.make("rsa", "RSA", "SHA256withRSA"),
            Party.make("secp256r1", "EC", "SHA256withECDSA"),
            Party.make("secp384r1", "EC", "SHA384withECDSA"),
            Party.make("ed25519", "Ed25519", "Ed25519"),
            Party.make("ml-dsa", "ML-DSA-65", "ML-DSA-65"));
        makeRoot("root", HSS);
        for (Party party : parties) certifyForeignKey(party);
        chainOfOurKeys();
        belowForeignRoot(parties.get(1));
        otherRoots();

        List<Case> forJdk = CASES.stream().filter(Case::forJdk).toList();
        for (Case each : forJdk) judge(each, "SUN");
        Security.insertProviderAt(BOUNCY_CASTLE, 1);
        for (Case each : CASES) judge(each, "BC");
        System.out.println("the JDK judged " + forJdk.size() + " chains as expected, and Bouncy Castle " + CASES.size());
    }

    static void makeRoot(String name, String params) throws Exception {
        run(0, "keygen --no-witness --params " + params + " " + name);
        run(0, "certificate new --ca --der --key " + name + " --subject CN=Root,O=Example --output " + name + ".crt");
    }

    static void issue(int status, String issuer, String key, String output, String options) throws Exception {
        run(status, "certificate issue --der --key " + issuer + " --issuer " + issuer + ".crt --public-key " + key
            + " --output " + output + " --subject " + options);
    }

    static void expect(boolean valid, String... files) {
        CASES.add(new Case(valid, 0, true, List.of(files)));
    }

    /** The key becomes a signer and, from its request, an authority. Only as the second may it certify. */
    static void certifyForeignKey(Party party) throws Exception {
        String name = party.name, signer = name + "-signer.crt", authority = name + "-ca.crt", below = name + "-below.crt";
        issue(0, "root", name + ".der", signer, "CN=" + name + " --code-signing --days 30");
        expect(true, signer, "root.crt");
        CASES.add(new Case(false, 31, true, List.of(signer, "root.crt")));
        check(Arrays.equals(holder(signer).getSubjectPublicKeyInfo().getEncoded(), read(name + ".der")), "the key");

        var request = new JcaPKCS10CertificationRequestBuilder(new X500Name("CN=Ignored"), party.pair.getPublic());
        write(name + ".csr", request.build(party.signer()).getEncoded());
        issue(0, "root", name + ".csr", authority, "CN=" + name + " --ca");
        party.certify(holder(authority).getSubject(), "CN=Below", "rsa.der", below);
        expect(true, below, authority, "root.crt");
        expect(false, below, signer, "root.crt");

        // Its path length of 0 allows no further authority.
        String deeper = name + "-deeper.crt", last = name + "-last.crt";
        party.certify(holder(authority).getSubject(), "CN=Deeper", name + ".der", deeper, authority(5));
        party.certify(new X500Name("CN=Deeper"), "CN=Last", "rsa.der", last);
        expect(false, last, deeper, authority, "root.crt");
    }

    static void chainOfOurKeys() throws Exception {
        run(0, "keygen --no-witness --params HSS_SHA256_M32_H5_W8+H5_W2 upper");
        run(0, "keygen --no-witness --params LMS_SHA256_M32_H5_W4 lower");
        run(0, "keygen --no-witness --params " + HSS + " leaf");
        issue(0, "root", "upper", "upper.crt", "CN=Upper --ca --path-length 1 --days 60");
        issue(0, "upper", "lower", "lower.crt", "CN=Lower --ca");
        issue(0, "lower", "leaf", "leaf.crt", "CN=Leaf,emailAddress=leaf@example.com,C=CH");
        expect(true, "leaf.crt", "lower.crt", "upper.crt", "root.crt");

        byte[] altered = read("leaf.crt");
        altered[new String(altered, "ISO-8859-1").indexOf("Leaf")] ^= 1;
        write("altered.crt", altered);
        expect(false, "altered.crt", "lower.crt", "upper.crt", "root.crt");
    }

    /** Our key is a subordinate, with name constraints and a key identifier that we would not have chosen. */
    static void belowForeignRoot(Party root) throws Exception {
        var name = new X500Name("CN=Classical root");
        root.certify(name, name.toString(), root.name + ".der", "classical.crt", authority(1));
        run(0, "keygen --no-witness --params " + HSS + " cross");
        run(0, "export --public-key cross --format der --output cross.der");
        var permitted = new GeneralSubtree[] {new GeneralSubtree(new GeneralName(new X500Name("O=Example")))};
        root.certify(name, "O=Example,CN=Cross", "cross.der", "cross.crt", authority(5),
            Extension.create(Extension.subjectKeyIdentifier, false, new SubjectKeyIdentifier(new byte[] {1, 2, 3})),
            Extension.create(Extension.nameConstraints, true, new NameConstraints(permitted, null)));
        issue(0, "cross", "rsa.der", "inside.crt", "CN=Inside,O=EXAMPLE --issuer classical.crt");
        expect(true, "inside.crt", "cross.crt", "classical.crt");
        issue(2, "cross", "rsa.der", "refused.crt", "CN=Outside,O=Other");
        issue(2, "cross", "rsa.der", "refused.crt", "CN=Deep,O=Example --ca --issuer classical.crt");
    }

    /** The JDK verifies none of these. It passes over a subject's XMSS key, but cannot read such an LMS key. */
    static void otherRoots() throws Exception {
        for (String params : List.of("LMS_SHAKE_M24_H5_W4", "XMSS-SHA2_10_256", "XMSSMT-SHA2_20/4_256")) {
            String root = params.replace('/', '-');
            makeRoot(root, params);
            issue(0, root, "ml-dsa.der", root + "-leaf.crt", "CN=Leaf");
            CASES.add(new Case(true, 0, false, List.of(root + "-leaf.crt", root + ".crt")));
            // The first root has the same name and another key.
            expect(false, root + "-leaf.crt", "root.crt");
            issue(0, "root", root, root + "-signer.crt", "CN=Signer");
            CASES.add(new Case(true, 0, params.startsWith("XMSS"), List.of(root + "-signer.crt", "root.crt")));
        }
    }

    static Extension authority(int pathLength) throws Exception {
        return Extension.create(Extension.basicConstraints, true, new BasicConstraints(pathLength));
    }

    static void judge(Case each, String provider) throws Exception {
        var factory = CertificateFactory.getInstance("X.509", provider);
        List<X509Certificate> chain = new ArrayList<>();
        for (String file : each.files) {
            chain.add((X509Certificate) factory.generateCertificate(new ByteArrayInputStream(read(file))));
        }
        var parameters = new PKIXParameters(Set.of(new TrustAnchor(chain.removeLast(), null)));
        parameters.setRevocationEnabled(false);
        parameters.setDate(new Date(System.currentTimeMillis() + each.days * DAY));
        try {
            CertPathValidator.getInstance("PKIX", provider).validate(factory.generateCertPath(chain), parameters);
            check(each.valid, provider + " accepts " + each);
        } catch (CertPathValidatorException refusal) {
            if (each.valid) throw new AssertionError(provider + " refuses " + each, refusal);
        }
    }

    static X509CertificateHolder holder(String name) throws Exception {
        return new X509CertificateHolder(read(name));
    }

    static void run(int status, String line) throws Exception {
        var builder = new ProcessBuilder(binary).directory(dir.toFile()).redirectErrorStream(true);
        builder.command().addAll(List.of(line.split(" ")));
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes());
        check(process.waitFor() == status, "winterleaf " + line + " should exit with " + status + ": " + output);
    }

    static void check(boolean passed, String what) {
        if (!passed) throw new AssertionError(what);
    }

    static byte[] read(String name) throws Exception {
        return Files.readAllBytes(dir.resolve(name));
    }

    static void write(String name, byte[] bytes) throws Exception {
        Files.write(dir.resolve(name), bytes);
    }
}
