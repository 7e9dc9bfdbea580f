#pragma once

#include <string_view>

// The option names of GNU wget, wget2 and BusyBox's wget, including undocumented ones.
//
// Each list is separated by spaces, and has a leading and a trailing space. Names have no leading
// dashes. A flag never consumes the next argument, although some accept `--name=value`; a value
// option requires a value. A Boolean option `--no-name` is listed as `name`. An entry in a list of
// short options has the form `character=name`.

namespace retry {

// GNU wget 1.21.3 and 1.25, with the options of builds that have Metalink or c-ares. `no-config` is
// not the negation of `config`. `no` is the long form of -n, as in -nc, -nd, -nH, -np and -nv.
inline constexpr std::string_view kWgetFlagNames =
    " adjust-extension ask-password auth-no-challenge background backup-converted backups cache "
    "check-certificate clobber content-disposition content-on-error continue convert-file-only "
    "convert-links cookies debug delete-after directories dns-cache dont-remove-listing "
    "follow-ftp force-directories force-html ftps-clear-data-connection ftps-fallback-to-ftp "
    "ftps-implicit ftps-resume-ssl glob help host-directories hsts html-extension htmlify "
    "http-keep-alive https-only if-modified-since ignore-case ignore-length inet4-only inet6-only "
    "iri keep-badhash keep-session-cookies metalink-over-http mirror netrc no-config "
    "page-requisites parent passive-ftp preserve-permissions protocol-directories proxy quiet "
    "random-wait recursive relative remove-listing report-speed restrict-file-names retr-symlinks "
    "retry-connrefused retry-on-host-error save-headers server-response show-progress span-hosts "
    "spider strict-comments timestamping trust-server-names unlink use-server-timestamps verbose "
    "version warc-cdx warc-compression warc-digests warc-keep-log xattr ";

inline constexpr std::string_view kWgetValueOptionNames =
    " accept accept-regex append-output base bind-address bind-dns-address body-data body-file "
    "ca-certificate ca-directory certificate certificate-type ciphers compression config "
    "connect-timeout crl-file cut-dirs default-page directory-prefix dns-servers dns-timeout "
    "domains dot-style egd-file exclude-directories exclude-domains execute follow-tags "
    "ftp-password ftp-user header hsts-file http-passwd http-password http-user ignore-tags "
    "include-directories input-file input-metalink level limit-rate load-cookies local-encoding "
    "max-redirect metalink-index method no output-document output-file password pinnedpubkey "
    "post-data post-file prefer-family preferred-location private-key private-key-type progress "
    "proxy-passwd proxy-password proxy-user proxy__compat quota random-file read-timeout referer "
    "regex-type reject reject-regex rejected-log remote-encoding retry-on-http-error save-cookies "
    "secure-protocol start-pos timeout tries use-askpass user user-agent wait waitretry "
    "warc-dedup warc-file warc-header warc-max-size warc-tempdir ";

inline constexpr std::string_view kWgetShortOptions =
    " 4=inet4-only 6=inet6-only A=accept B=base D=domains E=adjust-extension F=force-html "
    "H=span-hosts I=include-directories K=backup-converted L=relative N=timestamping "
    "O=output-document P=directory-prefix Q=quota R=reject S=server-response T=timeout "
    "U=user-agent V=version X=exclude-directories Y=proxy__compat a=append-output b=background "
    "c=continue d=debug e=execute h=help i=input-file k=convert-links l=level m=mirror "
    "n=no o=output-file p=page-requisites q=quiet r=recursive t=tries v=verbose w=wait "
    "x=force-directories ";

// The commands of a wgetrc file and of --execute, in lower case and without `_` and `-`.
inline constexpr std::string_view kWgetrcCommandNames =
    " accept acceptregex addhostdir adjustextension alwaysrest askpassword authnochallenge "
    "background backupconverted backups base bindaddress binddnsaddress bodydata bodyfile "
    "cacertificate cache cadirectory certificate certificatetype checkcertificate chooseconfig "
    "ciphers compression connecttimeout contentdisposition contentonerror continue "
    "convertfileonly convertlinks cookies crlfile cutdirs debug defaultpage deleteafter dirprefix "
    "dirstruct dnscache dnsservers dnstimeout domains dotbytes dotsinline dotspacing dotstyle "
    "egdfile excludedirectories excludedomains followftp followtags forcehtml ftppasswd "
    "ftppassword ftpproxy ftpscleardataconnection ftpsfallbacktoftp ftpsimplicit ftpsresumessl "
    "ftpuser glob header hsts hstsfile htmlextension htmlify httpkeepalive httppasswd "
    "httppassword httpproxy httpsonly httpsproxy httpuser ifmodifiedsince ignorecase ignorelength "
    "ignoretags includedirectories inet4only inet6only input inputmetalink iri keepbadhash "
    "keepsessioncookies limitrate loadcookies localencoding logfile login maxredirect "
    "metalinkindex metalinkoverhttp method mirror netrc noclobber noconfig noparent noproxy "
    "numtries outputdocument pagerequisites passiveftp passwd password pinnedpubkey postdata "
    "postfile preferfamily preferredlocation preservepermissions privatekey privatekeytype "
    "progress protocoldirectories proxypasswd proxypassword proxyuser quiet quota randomfile "
    "randomwait readtimeout reclevel recursive referer regextype reject rejectedlog rejectregex "
    "relativeonly remoteencoding removelisting reportspeed restrictfilenames retrsymlinks "
    "retryconnrefused retryonhosterror retryonhttperror robots savecookies saveheaders "
    "secureprotocol serverresponse showalldnsentries showprogress spanhosts spider startpos "
    "strictcomments timeout timestamping tries trustservernames unlink useaskpass useproxy user "
    "useragent useservertimestamps verbose wait waitretry warccdx warccdxdedup warccompression "
    "warcdigests warcfile warcheader warckeeplog warcmaxsize warctempdir xattr ";

// wget2 1.99 and 2.2. `stats-dns`, `stats-ocsp`, `stats-server`, `stats-site` and `stats-tls` are
// flags in 1.99. `n` is the long form of -n, as in -nc.
inline constexpr std::string_view kWget2FlagNames =
    " adjust-extension ask-password auth-no-challenge background backup-converted cache "
    "check-certificate check-hostname clobber compression content-disposition content-on-error "
    "continue convert-file-only convert-links cookies cut-file-get-vars cut-url-get-vars dane "
    "debug delete-after directories dns-cache dns-caching download-attr filter-urls "
    "follow-sitemaps force-atom force-css force-directories force-html force-metalink "
    "force-progress force-rss force-sitemap fsync-policy gnupg-homedir help host-directories hpkp "
    "hsts hsts-preload html-extension http-keep-alive http2 http2-only https-only hyperlink "
    "if-modified-since ignore-case ignore-length inet4-only inet6-only iri keep-extension "
    "keep-session-cookies list-plugins local-db metalink mirror netrc no-config ocsp ocsp-date "
    "ocsp-nonce "
    "ocsp-stapling page-requisites parent plugin-help protocol-directories proxy quiet "
    "random-wait recursive retry-connrefused robots save-headers server-response span-hosts "
    "spider stats-all strict-comments tcp-fastopen timestamping tls-false-start tls-resume "
    "trust-server-names unlink use-server-timestamps verbose verify-save-failed verify-sig "
    "version xattr ";

inline constexpr std::string_view kWget2ValueOptionNames =
    " accept accept-regex append-output backups base bind-address bind-interface body-data "
    "body-file ca-certificate ca-directory certificate certificate-type chunk-size config "
    "connect-timeout cookie-suffixes crl-file cut-dirs default-http-port default-https-port "
    "default-page directory-prefix dns-cache-preload dns-timeout domains egd-file "
    "exclude-directories exclude-domains execute filter-mime-type follow-tags gnutls-options "
    "header hpkp-file hsts-file hsts-preload-file http-password http-proxy http-proxy-password "
    "http-proxy-user http-user http2-request-window https-enforce https-proxy ignore-tags "
    "include-directories input-encoding input-file level limit-rate load-cookies local-encoding "
    "local-plugin max-redirect max-threads method n netrc-file ocsp-file ocsp-server "
    "output-document output-file password plugin plugin-dirs plugin-opt post-data post-file "
    "prefer-family private-key private-key-type progress quota random-file read-timeout referer "
    "regex-type reject reject-regex remote-encoding report-speed restrict-file-names "
    "retry-on-http-error save-content-on save-cookies secure-protocol signature-extensions "
    "start-pos stats-dns stats-ocsp stats-server stats-site stats-tls timeout tls-session-file "
    "tries use-askpass user user-agent wait waitretry ";

inline constexpr std::string_view kWget2ShortOptions =
    " 4=inet4-only 6=inet6-only A=accept B=base D=domains E=adjust-extension F=force-html "
    "H=span-hosts I=include-directories K=backup-converted N=timestamping O=output-document "
    "P=directory-prefix Q=quota R=reject S=server-response T=timeout U=user-agent V=version "
    "X=exclude-directories a=append-output b=background c=continue d=debug e=execute h=help "
    "i=input-file k=convert-links l=level m=mirror n=n o=output-file p=page-requisites q=quiet "
    "r=recursive s=verify-sig t=tries v=verbose w=wait x=force-directories ";

// BusyBox 1.35. `cache`, `check-certificate`, `clobber`, `host-directories`, `parent` and `verbose`
// exist only with the prefix `no-`. `timeout` depends on the build's configuration. `n` stands for
// -n, whose value is ignored.
inline constexpr std::string_view kBusyboxWgetFlagNames =
    " cache check-certificate clobber continue host-directories parent passive-ftp quiet "
    "server-response spider verbose ";

inline constexpr std::string_view kBusyboxWgetValueOptionNames =
    " directory-prefix header n output-document output-file post-data post-file proxy timeout "
    "tries "
    "user-agent ";

inline constexpr std::string_view kBusyboxWgetShortOptions =
    " O=output-document P=directory-prefix S=server-response T=timeout U=user-agent Y=proxy "
    "c=continue n=n o=output-file q=quiet t=tries ";

}  // namespace retry
