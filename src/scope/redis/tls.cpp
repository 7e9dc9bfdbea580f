#include "scope/redis/tls.h"

#include <mbedtls/ctr_drbg.h>
#include <mbedtls/entropy.h>
#include <mbedtls/error.h>
#include <mbedtls/net_sockets.h>
#include <mbedtls/ssl.h>
#include <mbedtls/version.h>
#include <psa/crypto.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <format>

#include "os/environment.h"
#include "os/fs/path.h"
#include "util/error.h"
#include "util/format.h"

// Debian 12 has Mbed TLS 2.28. Debian 13 and the releases have 3.6.

namespace retry {
namespace {

constexpr std::size_t kMaxPemFileSize = std::size_t{16} << 20U;
constexpr std::string_view kTlsSetupFailed = "TLS initialization failed";

// Owns an Mbed TLS context. It is not movable, because contexts hold pointers to each other.
template <class Context, auto kInit, auto kFree>
class TlsContext {
 public:
  TlsContext() { kInit(&context_); }
  TlsContext(const TlsContext&) = delete;
  TlsContext& operator=(const TlsContext&) = delete;
  ~TlsContext() { kFree(&context_); }

  Context* get() { return &context_; }

 private:
  Context context_{};
};

using CertificateChain = TlsContext<mbedtls_x509_crt, mbedtls_x509_crt_init, mbedtls_x509_crt_free>;

// Throws an Error that begins with `message` if `result` is an Mbed TLS error code.
void check_tls_result(int result, std::string_view message) {
  if (result >= 0) return;
  std::array<char, 200> description{};
  mbedtls_strerror(result, description.data(), description.size());
  throw Error{std::format("{}: {}", message, description.data())};
}

// Searches the locations of Debian and Alpine, of Fedora, and of SUSE.
std::string find_system_ca_bundle() {
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem"}) {
    if (file_exists(path)) return path;
  }
  throw Error{"no trusted certificates; install ca-certificates or set SSL_CERT_FILE"};
}

// Calls `parse` with the contents of the file `path` and their size. The size includes the
// terminating NUL, as Mbed TLS's PEM parsers require.
template <class Parser>
void load_pem_file(const std::string& path, Parser parse) {
  const std::string message = "cannot read " + quote_text(path);
  const auto text = read_file(path, kMaxPemFileSize);
  if (!text) throw Error{"cannot read", quote_text(path), text.error().code};
  check_tls_result(parse(reinterpret_cast<const unsigned char*>(text->c_str()), text->size() + 1),
                   message);
}

void load_certificates(CertificateChain& chain, const std::string& path) {
  load_pem_file(path, [&](const unsigned char* text, std::size_t size) {
    return mbedtls_x509_crt_parse(chain.get(), text, size);
  });
}

// `flags` is a combination of MBEDTLS_X509_BADCERT_* bits.
Error make_verification_error(std::uint32_t flags) {
  if ((flags & MBEDTLS_X509_BADCERT_NOT_TRUSTED) != 0) {
    return Error{"the server's certificate is not trusted; set SSL_CERT_FILE to its CA's PEM file"};
  }
  if ((flags & MBEDTLS_X509_BADCERT_CN_MISMATCH) != 0) {
    return Error{"the server's certificate is for another host name"};
  }
  std::array<char, 512> buffer{};
  mbedtls_x509_crt_verify_info(buffer.data(), buffer.size(), "", flags);
  const std::string_view reasons = buffer.data();
  return Error{std::format("the server's certificate failed verification: {}",
                           reasons.substr(0, reasons.find('\n')))};
}

// Returns whether `address`, in network byte order, is an iPAddress subjectAltName of
// `certificate`. Returns false if `address` is empty.
bool has_ip_address(const mbedtls_x509_crt& certificate, std::string_view address) {
  if (address.empty()) return false;
  for (const auto* name = &certificate.subject_alt_names; name != nullptr; name = name->next) {
    if (name->buf.tag == (MBEDTLS_ASN1_CONTEXT_SPECIFIC | MBEDTLS_X509_SAN_IP_ADDRESS) &&
        std::string_view{reinterpret_cast<const char*>(name->buf.p), name->buf.len} == address) {
      return true;
    }
  }
  return false;
}

// A TLS client session on a connected socket. The constructor performs the handshake.
class TlsTransport : public Transport {
 public:
  TlsTransport(FileDescriptor socket, const std::string& host, const std::string& server_name,
               const TlsFiles& files)
      : Transport(std::move(socket)),
        host_address_(parse_ip_address(host)),
        server_name_address_(parse_ip_address(server_name)) {
    configure_client(files);
    check_tls_result(mbedtls_ssl_setup(session_.get(), config_.get()), kTlsSetupFailed);
    check_tls_result(mbedtls_ssl_set_hostname(session_.get(), server_name.c_str()),
                     kTlsSetupFailed);
    mbedtls_ssl_set_bio(session_.get(), this, send_to_socket, receive_from_socket, nullptr);

    const int result = mbedtls_ssl_handshake(session_.get());
    if (result == MBEDTLS_ERR_X509_CERT_VERIFY_FAILED) {
      throw make_verification_error(mbedtls_ssl_get_verify_result(session_.get()));
    }
    if (socket_error_ != 0) throw Error{"cannot complete", "the TLS handshake", socket_error_};
    check_tls_result(result, "cannot complete the TLS handshake");
  }

  IoResult send(std::string_view bytes) override {
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    return to_io_result(mbedtls_ssl_write(session_.get(), data, bytes.size()));
  }

  IoResult receive(char* buffer, std::size_t size) override {
    int result = 0;
    // MBEDTLS_ERR_SSL_WANT_READ follows a record that has no application data.
    do {
      result = mbedtls_ssl_read(session_.get(), reinterpret_cast<unsigned char*>(buffer), size);
    } while (result == MBEDTLS_ERR_SSL_WANT_READ);
    return to_io_result(result == MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY ? 0 : result);
  }

 private:
  void configure_client(const TlsFiles& files) {
#if MBEDTLS_VERSION_MAJOR >= 3
    if (const psa_status_t status = psa_crypto_init(); status != PSA_SUCCESS) {
      throw Error{std::format("{}: psa_crypto_init returned {}", kTlsSetupFailed, status)};
    }
#endif
    check_tls_result(mbedtls_ctr_drbg_seed(random_generator_.get(), mbedtls_entropy_func,
                                           entropy_.get(), nullptr, 0),
                     kTlsSetupFailed);
    check_tls_result(
        mbedtls_ssl_config_defaults(config_.get(), MBEDTLS_SSL_IS_CLIENT,
                                    MBEDTLS_SSL_TRANSPORT_STREAM, MBEDTLS_SSL_PRESET_DEFAULT),
        kTlsSetupFailed);
    mbedtls_ssl_conf_rng(config_.get(), mbedtls_ctr_drbg_random, random_generator_.get());
#if MBEDTLS_VERSION_MAJOR < 3
    // Require TLS 1.2. Mbed TLS 3 implements no earlier protocol version.
    mbedtls_ssl_conf_min_version(config_.get(), MBEDTLS_SSL_MAJOR_VERSION_3,
                                 MBEDTLS_SSL_MINOR_VERSION_3);
#endif
    mbedtls_ssl_conf_authmode(config_.get(), MBEDTLS_SSL_VERIFY_REQUIRED);
    mbedtls_ssl_conf_verify(config_.get(), verify_ip_address, this);

    const auto ca_bundle =
        files.ca_file ? files.ca_file : get_environment_variable("SSL_CERT_FILE");
    load_certificates(ca_certificates_, ca_bundle ? *ca_bundle : find_system_ca_bundle());
    mbedtls_ssl_conf_ca_chain(config_.get(), ca_certificates_.get(), nullptr);
    if (files.certificate_file) {
      load_client_certificate(*files.certificate_file,
                              files.key_file.value_or(*files.certificate_file));
    }
  }

  void load_client_certificate(const std::string& certificate_path, const std::string& key_path) {
    load_certificates(client_certificate_, certificate_path);
    load_pem_file(key_path, [this](const unsigned char* text, std::size_t size) {
#if MBEDTLS_VERSION_MAJOR >= 3
      return mbedtls_pk_parse_key(client_key_.get(), text, size, nullptr, 0,
                                  mbedtls_ctr_drbg_random, random_generator_.get());
#else
      return mbedtls_pk_parse_key(client_key_.get(), text, size, nullptr, 0);
#endif
    });
    check_tls_result(
        mbedtls_ssl_conf_own_cert(config_.get(), client_certificate_.get(), client_key_.get()),
        "cannot use the client certificate");
  }

  // The verification callback. Mbed TLS verifies the chain and DNS names, but cannot verify IP
  // addresses:
  // - 2.28 ignores iPAddress entries in subjectAltName.
  // - 2.28 and 3.6 also match an address against dNSName entries and the common name, so they
  //   accept "*.0.0.1" for 127.0.0.1.
  // - Both compare a single name, whereas the certificate of a cluster node may be for the node's
  //   address or for the cluster's name.
  static int verify_ip_address(void* context, mbedtls_x509_crt* certificate, int depth,
                               std::uint32_t* flags) {
    const auto& transport = *static_cast<TlsTransport*>(context);
    if (depth != 0) return 0;
    if (!transport.server_name_address_.empty()) *flags |= MBEDTLS_X509_BADCERT_CN_MISMATCH;
    if (has_ip_address(*certificate, transport.host_address_) ||
        has_ip_address(*certificate, transport.server_name_address_)) {
      *flags &= ~std::uint32_t{MBEDTLS_X509_BADCERT_CN_MISMATCH};
    }
    return 0;
  }

  static int send_to_socket(void* context, const unsigned char* data, std::size_t size) {
    auto& transport = *static_cast<TlsTransport*>(context);
    return transport.record_socket_result(
        transport.Transport::send({reinterpret_cast<const char*>(data), size}));
  }

  static int receive_from_socket(void* context, unsigned char* buffer, std::size_t size) {
    auto& transport = *static_cast<TlsTransport*>(context);
    return transport.record_socket_result(
        transport.Transport::receive(reinterpret_cast<char*>(buffer), size));
  }

  // Stores the errno value of `result`, and returns its byte count or an Mbed TLS error code.
  int record_socket_result(IoResult result) {
    socket_error_ = get_error_code(result);
    return result ? static_cast<int>(*result) : MBEDTLS_ERR_NET_CONN_RESET;
  }

  // A negative `tls_result` becomes the socket's errno value, or EPROTO if the socket did not fail.
  IoResult to_io_result(int tls_result) const {
    if (tls_result < 0) return make_os_error("TLS", socket_error_ != 0 ? socket_error_ : EPROTO);
    return static_cast<std::size_t>(tls_result);
  }

  // Both are in network byte order, and empty for a DNS name.
  std::string host_address_;
  std::string server_name_address_;
  int socket_error_ = 0;  // The errno value of the last socket operation, or 0.
  TlsContext<mbedtls_entropy_context, mbedtls_entropy_init, mbedtls_entropy_free> entropy_;
  TlsContext<mbedtls_ctr_drbg_context, mbedtls_ctr_drbg_init, mbedtls_ctr_drbg_free>
      random_generator_;
  CertificateChain ca_certificates_;
  CertificateChain client_certificate_;
  TlsContext<mbedtls_pk_context, mbedtls_pk_init, mbedtls_pk_free> client_key_;
  TlsContext<mbedtls_ssl_config, mbedtls_ssl_config_init, mbedtls_ssl_config_free> config_;
  TlsContext<mbedtls_ssl_context, mbedtls_ssl_init, mbedtls_ssl_free> session_;
};

}  // namespace

std::unique_ptr<Transport> start_tls(FileDescriptor socket, const std::string& host,
                                     const std::string& server_name, const TlsFiles& files) {
  return std::make_unique<TlsTransport>(std::move(socket), host, server_name, files);
}

}  // namespace retry
