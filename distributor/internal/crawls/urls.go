package crawls

import (
	"context"
	"strconv"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/controls"
	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// crawled returns a domain that has a crawl.
func (s *Service) crawled(name string) (*musterv1.Domain, error) {
	domain, err := s.domain(name)
	if err == nil && domain.GetCrawl() == nil {
		err = status.Errorf(codes.FailedPrecondition, "%s has never been crawled", domain.GetName())
	}
	return domain, err
}

func (s *Service) locate(raw string) (url string, domain *musterv1.Domain, err error) {
	if url, err = crawljob.ParseURL(raw); err != nil {
		return "", nil, status.Error(codes.InvalidArgument, err.Error())
	}
	domain, err = s.crawled(weburl.Domain(url))
	return url, domain, err
}

func (s *Service) ask(ctx context.Context, domain *musterv1.Domain, question *clusterpb.Question) (*clusterpb.Answer, error) {
	question.Domain = domain.GetName()
	return crawljob.Ask(ctx, s.JetStream.Conn(), domain.GetCrawl().GetCrawler(), question)
}

// GetUrl answers from the guestbook.
func (s *Service) GetUrl(ctx context.Context, request *musterv1.GetUrlRequest) (*musterv1.GetUrlResponse, error) {
	url, domain, err := s.locate(request.GetUrl())
	if err != nil {
		return nil, err
	}
	answer, err := s.ask(ctx, domain, &clusterpb.Question{About: &clusterpb.Question_Url{Url: url}})
	if err != nil {
		return nil, err
	}
	record := answer.GetUrl()
	if record == nil {
		record = &musterv1.UrlRecord{Url: url, Detail: "no seed, link or sitemap that the crawl has read leads to it"}
		if warning := domain.GetCrawl().GetWarning(); warning != "" {
			record.Detail += "; the crawl says: " + warning
		}
	}
	record.Blocked = controls.TakenDown(domain.GetTakedowns(), url)
	return &musterv1.GetUrlResponse{Record: record}, nil
}

// RefetchUrl returns once the request is stored.
func (s *Service) RefetchUrl(ctx context.Context, request *musterv1.RefetchUrlRequest) (*musterv1.RefetchUrlResponse, error) {
	url, domain, err := s.locate(request.GetUrl())
	if err != nil {
		return nil, err
	}
	switch crawl := domain.GetCrawl(); {
	case crawl.GetState() == crawljob.Paused:
		return nil, status.Errorf(codes.FailedPrecondition, "the crawl of %s is paused: resume it first", domain.GetName())
	case crawl.GetState() == crawljob.Cancelled:
		return nil, status.Errorf(codes.FailedPrecondition, "the crawl of %s was cancelled: start another first", domain.GetName())
	case crawl.GetMovedTo() != "":
		return nil, status.Errorf(codes.FailedPrecondition, "%s has moved: give the URL on %s", domain.GetName(), crawl.GetMovedTo())
	}
	delivery := &clusterpb.Delivery{Urls: []*clusterpb.DeliveredUrl{{Url: url}}, Refetch: true}
	return &musterv1.RefetchUrlResponse{}, crawljob.Deliver(ctx, s.Catalog, s.JetStream, domain.GetName(), delivery)
}

// ListUrls may return an empty page that is not the last.
func (s *Service) ListUrls(ctx context.Context, request *musterv1.ListUrlsRequest) (*musterv1.ListUrlsResponse, error) {
	if _, err := strconv.ParseUint(request.GetPageToken(), 10, 63); err != nil && request.GetPageToken() != "" {
		return nil, status.Error(codes.InvalidArgument, "page_token is not one that ListUrls gave")
	}
	domain, err := s.crawled(request.GetDomain())
	if err != nil {
		return nil, err
	}
	answer, err := s.ask(ctx, domain, &clusterpb.Question{About: &clusterpb.Question_Urls{Urls: request}})
	return answer.GetUrls(), err
}

// GetCrawlReport answers from the guestbook.
func (s *Service) GetCrawlReport(ctx context.Context, request *musterv1.GetCrawlReportRequest) (*musterv1.GetCrawlReportResponse, error) {
	domain, err := s.crawled(request.GetDomain())
	if err != nil {
		return nil, err
	}
	answer, err := s.ask(ctx, domain, &clusterpb.Question{About: &clusterpb.Question_Report{Report: request}})
	return answer.GetReport(), err
}
